import { execFileSync } from "node:child_process";
import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import path from "node:path";
import { storeFor } from "@tasks/postgres";
import { chromiumPages } from "@tasks/test-support/chromium";
import { missingPostgres, PostgresServer } from "@tasks/test-support/postgres";
import { skipIfMissing } from "@tasks/test-support/requirements";
import { scratchFolder } from "@tasks/test-support/scratch";
import { completionLine, createWorker, rejectTask, type WorkOptions } from "@tasks/worker";
import { afterAll, expect, onTestFinished, type TestContext, test } from "vitest";
import { cardsIn, expectAccessible, expectIds, phone } from "./page-queries.js";
import { serveBoard } from "./serve-board.js";

const openPage = chromiumPages();

let postgres: Promise<PostgresServer> | undefined;
afterAll(async () => (await postgres)?.remove());

async function usePostgres(context: TestContext) {
  skipIfMissing(context, missingPostgres());
  postgres ??= PostgresServer.create({ fsync: "off" });
  const server = await postgres;
  return { databaseUrl: server.url(server.createDatabase()), store: storeFor };
}

/** A board with one task, and a repository that has `files`. */
async function serveRepository(files: Record<string, string>, options = {}) {
  const board = await serveBoard(options);
  await board.list.create({ subject: "Add the tax" });
  const cwd = scratchFolder();
  const git = (...argv: string[]) => execFileSync("git", argv, { cwd, encoding: "utf8" });
  git("init", "-q");
  git("config", "user.name", "Maya");
  git("config", "user.email", "maya@example.com");
  for (const [name, text] of Object.entries(files)) writeFileSync(path.join(cwd, name), text);
  git("add", "-A");
  git("commit", "-qm", "Start");

  function startWorker(options: Omit<WorkOptions, "list" | "runtime">) {
    const list = board.list.as("worker", { oneShot: false });
    const worker = createWorker({ list, runtime: board.host, cwd, ...options });
    onTestFinished(async () => void (await worker.stop()));
    return worker.start();
  }
  return { ...board, git, startWorker };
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

    await page.getByText("Which <b>rate</b>?").waitFor();
    await page.getByRole("banner").getByText("Worker waiting$0.25 of $5.00").waitFor();
    await page.getByLabel("Your answer to #1").fill("Twenty per cent");
    await page.getByRole("button", { name: "Answer" }).click();

    await page.getByRole("link", { name: "Review changes" }).click();
    expect(prompts[1]).toContain("Twenty per cent");
    await page.getByText("const rate = 20; // <u>").waitFor();
    await page.getByRole("button", { name: "Comment on line 2" }).click();
    await page.keyboard.type("Use a fraction");
    if (store === "files") await expectAccessible(page);
    await page.getByRole("button", { name: "Approve" }).click();
    await page.getByRole("alert").getByText("only with a rejection").waitFor();
    await page.getByRole("button", { name: "Reject" }).click();

    await expect.poll(() => prompts[2]).toContain("tax.js:2: Use a fraction");
    await expect.poll(async () => (await list.get(1))?.attention).toBe("review");
    await page.getByRole("link", { name: "Review changes" }).click();
    await page.getByText("const rate = 0.2;").waitFor();
    await page.getByRole("button", { name: "Approve" }).click();

    await expectIds(page, cardsIn("Done"), [1]);
    expect(await ended).toMatchObject({ completed: ["1"] });
    expect(git("show", "tasks/demo:tax.js")).toContain("0.2");
    await page.getByRole("banner").getByText("Worker finished$0.75 of $5.00").waitFor();
    await page.getByText("Add the tax").click();
    await page.getByText("3K tokens in, 300 out, $0.75").waitFor();
    await page.getByText(git("rev-parse", "tasks/demo").slice(0, 10)).waitFor();
  },
);

test("an approval is refused if the work changed after its diff was opened", async (context) => {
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

  await rejectTask({ list, id: 1, reason: "Rejected by someone else" });
  await page.getByText("has changed since you opened this diff").waitFor();
  await page.getByRole("button", { name: "Approve" }).click();
  await page.locator(".verdict").getByRole("alert").getByText("has changed").waitFor();
  expect((await list.get(1))?.attention).toBe("review");

  await page.getByRole("alert").getByRole("button", { name: "Reload" }).click();
  await page.getByText("version 2").waitFor();
  await page.getByRole("button", { name: "Approve" }).click();
  await expectIds(page, cardsIn("Done"), [1]);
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
  await page.getByText("Approved #1. Run “tasks work”").waitFor();
});
