import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import path from "node:path";
import { storeFor } from "@tasks/postgres";
import { chromiumPages } from "@tasks/test-support/chromium";
import { missingPostgres, PostgresServer } from "@tasks/test-support/postgres";
import { skipIfMissing } from "@tasks/test-support/requirements";
import { scratchFolder } from "@tasks/test-support/scratch";
import { approveTasks, completionLine, rejectTask } from "@tasks/worker";
import type { Page } from "playwright-core";
import { afterAll, expect, type TestContext, test } from "vitest";
import { cardsIn, expectAccessible, expectIds, phone } from "./page-queries.js";
import { serveRepository } from "./serve-board.js";

const openPage = chromiumPages();

let postgres: Promise<PostgresServer> | undefined;
afterAll(async () => (await postgres)?.remove());

async function usePostgres(context: TestContext) {
  skipIfMissing(context, missingPostgres());
  postgres ??= PostgresServer.create({ fsync: "off" });
  const server = await postgres;
  return { databaseUrl: server.url(server.createDatabase()), store: storeFor };
}

const desktop = {};

test.for([
  ["files", "desktop"],
  ["files", "phone"],
  ["Postgres", "desktop"],
  ["Postgres", "phone"],
])(
  "on %s and a %s: answer, reject with a line comment, approve, and see it land",
  async ([store, screen], context) => {
    const { url, list, git, startWorker } = await serveRepository(
      { "tax.js": "// Sales tax\n" },
      store === "Postgres" ? await usePostgres(context) : {},
    );
    const prompts: string[] = [];
    async function* messages({ prompt, cwd }: { prompt: string; cwd: string }) {
      prompts.push(prompt);
      if (prompts.length === 1) await list.as("agent").ask(1, "Which <b>rate</b>?");
      else {
        const rate = prompts.length === 2 ? "20" : "0.2";
        writeFileSync(path.join(cwd, "tax.js"), `// Sales tax\nconst rate = ${rate}; // <u>\n`);
      }
      const usage = { input_tokens: 1000, output_tokens: 100 };
      const result = prompts.length === 1 ? "I asked." : `Done.\n${completionLine}`;
      yield { type: "result", subtype: "success", result, usage, total_cost_usd: 0.25 };
    }
    const ended = startWorker({
      executor: { agent: { protocol: "stream", messages } },
      check: "node --check tax.js",
      review: true,
      waitForPerson: true,
      budgetUsd: 5,
    });
    const page = await openPage(context, url, screen === "phone" ? phone : desktop);
    async function openReview() {
      await expect.poll(async () => (await list.get(1))?.attention).toBe("review");
      if (screen === "phone") await page.getByRole("button", { name: "Needs you" }).click();
      await page.getByRole("link", { name: "Review changes" }).click();
    }

    await page.getByText("Which <b>rate</b>?").waitFor();
    await page.getByRole("banner").getByText("Worker waiting$0.25 of $5.00").waitFor();
    await page.getByLabel("Your answer to #1").fill("Twenty per cent");
    await page.getByRole("button", { name: "Answer" }).click();

    await openReview();
    expect(prompts[1]).toContain("Twenty per cent");
    await page.getByText("const rate = 20; // <u>").waitFor();
    await page.getByRole("button", { name: "Comment on line 2" }).click();
    await page.keyboard.type("Use a fraction");
    if (store === "files") await expectAccessible(page);
    await page.getByRole("button", { name: "Approve" }).click();
    await page.getByRole("alert").getByText("only with a rejection").waitFor();
    if (screen === "phone") await page.getByRole("button", { name: "Reject" }).click();
    else await page.locator(".diff").getByLabel("Comment on tax.js:2").press("Control+Enter");

    await expect.poll(() => prompts[2]).toContain("tax.js:2: Use a fraction");
    await openReview();
    await page.locator("#file-0").getByText("const rate = 0.2;").waitFor();
    await page.getByRole("button", { name: "Approve" }).click();

    if (screen === "phone") await page.getByRole("button", { name: "Done" }).click();
    await expectIds(page, cardsIn("Done"), [1]);
    expect(await ended).toMatchObject({ completed: ["1"] });
    expect(git("show", "tasks/demo:tax.js")).toContain("0.2");
    await page.getByRole("banner").getByText("Worker finished$0.75 of $5.00").waitFor();
    await page.getByRole("banner").getByText("Work lands on tasks/demo").waitFor();
    const commit = git("rev-parse", "tasks/demo").slice(0, 7);
    await page.locator(cardsIn("Done")).getByText(`${commit} 1 file +1`).click();
    await page.getByText("3K tokens in, 300 out, $0.75").waitFor();
    await page.locator(".facts").getByText(commit).waitFor();
  },
);

/** A worker that writes a new version at each attempt, and a page with the first one's diff. */
async function openFirstVersion(context: TestContext) {
  const { url, list, startWorker } = await serveRepository({ "tax.js": "" });
  let version = 0;
  void startWorker({
    executor: (_, { cwd }) => writeFileSync(path.join(cwd, "tax.js"), `version ${++version}\n`),
    review: true,
    waitForPerson: true,
  });
  const page = await openPage(context, url);
  await page.getByRole("link", { name: "Review changes" }).click();
  await page.getByText("version 1").waitFor();
  async function rejectElsewhere() {
    await rejectTask({ list, id: 1, reason: "Rejected by someone else" });
    await expect.poll(async () => (await list.get(1))?.attention).toBe("review");
  }
  return {
    list,
    page,
    rejectElsewhere,
    notice: page.getByText("has changed since you opened this diff"),
  };
}

test("an approval is refused if the work changed after its diff was opened", async (context) => {
  const { list, page, rejectElsewhere, notice } = await openFirstVersion(context);
  await rejectElsewhere();
  await notice.waitFor();
  await page.getByRole("button", { name: "Approve" }).click();
  await page.locator(".verdict").getByRole("alert").getByText("has changed").waitFor();
  expect((await list.get(1))?.attention).toBe("review");

  await approveTasks({ list, ids: [1] });
  await page.locator(".panel-title").getByText("Done").waitFor();
  expect(await notice.count()).toBe(1);
  await page.getByRole("alert").getByRole("button", { name: "Reload" }).click();
  await page.locator("#file-0").getByText("version 2").waitFor();
  expect(await notice.count()).toBe(0);
});

test("comments on earlier work are marked as outdated, and sent only if they are kept", async (context) => {
  const { list, page, rejectElsewhere } = await openFirstVersion(context);
  await page.getByRole("button", { name: "Comment on line 1" }).click();
  await page.keyboard.type("Not this line");
  await page.getByLabel("Reason for rejecting").fill("Add a test");
  await rejectElsewhere();
  await page.reload();
  await page.locator("#file-0").getByText("version 2").waitFor();
  const outdated = page.getByRole("group").filter({ hasText: "Outdated" });
  await outdated.getByText("tax.js:1: Not this line").waitFor();
  expect(await page.getByLabel("Reason for rejecting").inputValue()).toBe("");

  await outdated.locator("p", { hasText: "Add a test" }).getByText("Add to the reason").click();
  await page.getByRole("button", { name: "Reject" }).click();
  await page.getByText("Rejected #1").waitFor();
  const notes = JSON.stringify((await list.get(1))?.notes);
  expect(notes).toContain("Add a test");
  expect(notes).not.toContain("Not this line");
});

test("editing a task that waits for a review leaves the review", async (context) => {
  const { url, list, startWorker } = await serveRepository({ "tax.js": "" });
  await list.update(1, { hold: "Later" });
  const page = await openPage(context, `${url}#/board/1`);
  await page.getByRole("button", { name: "Edit" }).click();
  await page.getByLabel("Hold").fill("Much later");
  await page.getByLabel("Subject").fill("Add the sales tax");
  await startWorker({ executor: { command: "echo 1 > tax.js" }, review: true, unhold: ["1"] });

  await page.keyboard.press("Enter");
  await page.getByRole("alert").getByText("its hold cannot be changed").waitFor();
  await expect.poll(() => page.getByLabel("Hold").isEditable()).toBe(false);
  await page.keyboard.press("Enter");
  await page.getByText("Saved #1").waitFor();
  expect(await list.get(1)).toMatchObject({ subject: "Add the sales tax", attention: "review" });
});

test.for([
  [
    "after repeated failures",
    { executor: { command: "echo token expired >&2; exit 1" } },
    "token expired",
  ],
  ["at a cap", { executor: () => "Done", maxTasks: 1 }, "its limit of 1 task."],
] as const)(
  "a worker that stops %s says why and when, under Needs you",
  async ([, options, cause], context) => {
    const { url, list, startWorker } = await serveRepository({ "tax.js": "" });
    await list.plan(["Two", "Three", "Four", "Five"].map((subject) => ({ subject })));
    const { stopped } = await startWorker({ ...options, commandLine: "tasks work --run ./go" });
    const page = await openPage(context, url, phone);
    const card = page.getByRole("region", { name: "Needs you" }).locator(".worker-card");
    await card.getByText(/Worker stopped\s*at \d+:\d\d/).waitFor();
    await card.getByText(`${stopped?.message}`).waitFor();
    await card.getByText(cause).waitFor();
    await card.getByText("tasks work --run ./go").waitFor();
    await page.getByRole("banner").getByText("Worker stopped").waitFor();
    await expectAccessible(page);
  },
);

test("after an approval with no worker, the command that goes on stays until one runs", async (context) => {
  const { url, cwd, startWorker } = await serveRepository({ "tax.js": "" });
  const options = { executor: { command: "echo 1 > tax.js" }, review: true };
  await startWorker({ ...options, commandLine: "tasks work --review --run ./go" });
  const page = await openPage(context, url);
  await page.getByRole("link", { name: "Review changes" }).click();
  expect(await page.locator(".worker-card").count()).toBe(0);
  await page.getByRole("button", { name: "Approve" }).click();
  await page.getByText("#1 waits for a worker").waitFor();
  await page.reload();
  await page.getByText(`run this in ${cwd}:tasks work --review --run ./go`).waitFor();

  await startWorker(options);
  await expectIds(page, cardsIn("Done"), [1]);
  expect(await page.locator(".worker-card").count()).toBe(0);
});

test("on Postgres, two workers are named, and each lands the task that was approved", async (context) => {
  const { url, list, git, startWorker } = await serveRepository(
    { "tax.js": "" },
    await usePostgres(context),
  );
  await list.create({ subject: "Add the fee" });
  const gate = path.join(scratchFolder(), "go");
  const command = `until [ -e ${gate} ]; do sleep 0.02; done; echo "from $TASK_ID" > $TASK_ID.txt`;
  const page = await openPage(context, url);
  for (const name of ["north", "south"]) {
    void startWorker({ executor: { command }, review: true, watch: true }, name);
    await page.locator(cardsIn("In progress")).getByText(name).waitFor();
  }
  await page.getByRole("banner").getByText("south runningnorth running").waitFor();

  writeFileSync(gate, "");
  await expectIds(page, cardsIn("Needs you"), [1, 2]);
  for (const id of [1, 2]) {
    await page.locator(`[data-id="${id}"] + a`).click();
    await page.getByText(`from ${id}`).waitFor();
    await page.getByRole("button", { name: "Approve" }).click();
    await page
      .locator(`${cardsIn("Done")}[data-id="${id}"]`)
      .getByText("1 file +1")
      .waitFor();
  }
  expect(git("ls-tree", "--name-only", "tasks/demo")).toBe("1.txt\n2.txt\ntax.js\n");
});

test("a task shows its phase, and then each failed attempt with its steps", async (context) => {
  const { url, startWorker } = await serveRepository({ "tax.js": "" });
  const gate = path.join(scratchFolder(), "go");
  const check = `until [ -e ${gate} ]; do sleep 0.02; done; echo wrong total; exit 1`;
  const ended = startWorker({ executor: { command: "echo ok" }, check });
  const page = await openPage(context, url);
  await page.locator(cardsIn("In progress")).getByText("Being checked").waitFor();
  await page.getByRole("banner").getByText("Worker running").waitFor();

  writeFileSync(gate, "");
  await ended;
  await page
    .locator(cardsIn("Needs you"))
    .getByText(/check.*exit code 1/i)
    .click();
  await expect
    .poll(() => page.locator(".attempts > li").allTextContents())
    .toEqual(
      [2, 1].map((number) => expect.stringMatching(`^Attempt ${number}Failed.*Execute.*Check`)),
    );
  await page
    .getByRole("link", { name: /^Check/ })
    .first()
    .click();
  await page.getByRole("log").getByText("wrong total").waitFor();
});

/** The task's attempts as the page lists them, oldest first. */
async function readAttempts(page: Page) {
  await page.locator(".attempts").waitFor();
  return (await page.locator(".attempts > li").allTextContents()).reverse();
}

test("attempts are numbered as in the notes, and keep their reason after a clean", async (context) => {
  const { url, host, startWorker } = await serveRepository({ "tax.js": "" });
  const command = "printf '<<<<<<< ours\\na\\n=======\\nb\\n>>>>>>> theirs\\n' > tax.js";
  const options = { executor: { command }, worktree: true, retries: 0 };
  await startWorker(options);
  await startWorker({ ...options, unhold: ["1"] });
  const page = await openPage(context, `${url}#/board/1`);
  const failed = expect.stringMatching(/^Attempt 1Failed.*Conflict markers/);
  expect(await readAttempts(page)).toEqual([failed, failed]);
  expect(
    await page
      .locator(".notes")
      .getByText(/^Attempt 1 failed/)
      .count(),
  ).toBe(2);

  await host.clean();
  await page.getByText("output removed").first().waitFor();
  expect(await readAttempts(page)).toEqual([failed, failed]);
});

test("each rejection ends an attempt, and work completed by force is marked as not merged", async (context) => {
  const { url, list, git, startWorker } = await serveRepository({ "tax.js": "" });
  const options = { executor: { command: "echo more >> tax.js" }, review: true };
  await startWorker(options);
  for (const reason of ["First no", "Second no", "Third no"]) {
    await rejectTask({ list, id: 1, reason });
    await startWorker(options);
  }
  await list.complete(1, { force: true });
  const page = await openPage(context, `${url}#/board/1`);
  expect(await readAttempts(page)).toEqual(
    [/Failed.*First no/, /Failed.*Second no/, /Failed.*Third no/, /^(?!.*Failed)/].map((text) =>
      expect.stringMatching(text),
    ),
  );

  await page.getByText("Completed by force").waitFor();
  const landing = page.locator(`${cardsIn("Done")} .landing`);
  await landing.getByText("Not merged").waitFor();
  git("merge", "-q", await landing.locator("code").innerText());
  await page.reload();
  await landing.getByText("Merged by hand").waitFor();
});

test("a task whose commit is on no branch any more does not look landed", async (context) => {
  const { url, git, startWorker } = await serveRepository({ "tax.js": "" });
  await startWorker({ executor: { command: "echo 1 > tax.js" }, worktree: true });
  const commit = git("rev-parse", "tasks/demo").slice(0, 7);
  git("branch", "-f", "tasks/demo", "HEAD");
  const page = await openPage(context, url);
  await page.locator(cardsIn("Done")).getByText(`Not merged ${commit}`).waitFor();
});

test("a task's details name its change to the tests", async (context) => {
  const { url, startWorker } = await serveRepository({ "tax.test.js": "" });
  await startWorker({ executor: { command: "rm tax.test.js" }, check: "true", worktree: true });
  const page = await openPage(context, `${url}#/board/1`);
  await page.getByText("Deleted tax.test.js. The earlier tests still pass.").waitFor();
});

test("the header says until when a worker is paused", async (context) => {
  const { url, startWorker } = await serveRepository({ "tax.js": "" });
  const resetsAt = Math.floor(Date.now() / 3_600_000 + 2) * 3600 + 25 * 60;
  async function* messages() {
    yield { type: "rate_limit_event", rate_limit_info: { status: "rejected", resetsAt } };
    const result = "API Error: 429 rate limit";
    yield { type: "result", subtype: "success", is_error: true, api_error_status: 429, result };
  }
  void startWorker({ executor: { agent: { protocol: "stream", messages } }, maxTokens: 2e6 });
  const page = await openPage(context, url, { timezoneId: "UTC", locale: "en-GB" });
  const hour = new Date(resetsAt * 1000).getUTCHours();
  await page.getByText(new RegExp(`Worker paused until .*${hour}:25`)).waitFor();
  await page.getByText("0 of 2M tokens").waitFor();
});

test("a diff of 500 files and 50,000 lines renders only what is in view", async (context) => {
  const { url, startWorker } = await serveRepository({ "old.txt": "one\ntwo\nthree\n" });
  function executor(_: unknown, { cwd }: { cwd: string }) {
    renameSync(path.join(cwd, "old.txt"), path.join(cwd, "new.txt"));
    writeFileSync(path.join(cwd, "logo.png"), Buffer.from([137, 0, 1, 2]));
    mkdirSync(path.join(cwd, "src"));
    for (let file = 100; file < 598; file++) {
      const lines = Array.from(
        { length: file === 597 ? 1000 : 100 },
        (_, at) => `${file}:${at + 1};\n`,
      );
      writeFileSync(path.join(cwd, "src", `${file}.txt`), lines.join(""));
    }
  }
  await startWorker({ executor, review: true });
  const page = await openPage(context, `${url}#/board/1?tab=changes`);
  await page.getByText("500 files changed+50,7001 binary file not shown").waitFor();
  await page.getByText("old.txt → new.txt").waitFor();
  await page.getByText("100:1;").waitFor();
  expect(await page.locator(".diff-line").count()).toBeLessThan(500);

  await page.getByRole("button", { name: "src/597.txt" }).click();
  await page.getByText("597:1;").waitFor();
  await page.getByText("Show more (600 lines left)").click();
  await page.getByText("597:1000;").waitFor();
});

test("a diff past the size limit says which files it leaves out", async (context) => {
  const { url, startWorker } = await serveRepository({ "tax.js": "" });
  function executor(_: unknown, { cwd }: { cwd: string }) {
    writeFileSync(path.join(cwd, "a.txt"), "small\n");
    writeFileSync(path.join(cwd, "b.txt"), "small too\n");
    writeFileSync(path.join(cwd, "c.txt"), `${"x".repeat(999)}\n`.repeat(9000));
  }
  await startWorker({ executor, review: true });
  const page = await openPage(context, `${url}#/board/1?tab=changes`);
  await page.getByText("small too").waitFor();
  await page.getByText("the lines of 1 file are left out").waitFor();
  await page.locator(".file-diff", { hasText: "c.txt" }).getByText("too large").waitFor();

  await page.getByRole("button", { name: "Approve" }).click();
  await page.getByText("Approved #1").waitFor();
});
