import { writeFileSync } from "node:fs";
import path from "node:path";
import { chromiumPages } from "@tasks/test-support/chromium";
import { rejectTask } from "@tasks/worker";
import { expect, test } from "vitest";
import { expectAccessible, expectIds, phone } from "./page-queries.js";
import { serveRepository } from "./serve-board.js";

const openPage = chromiumPages();

test.for([
  ["desktop", {}],
  ["phone", phone],
] as const)(
  "on a %s: each plan's progress, branch and whole diff, and a filter by plan",
  async ([, screen], context) => {
    const { url, list, cwd, startWorker } = await serveRepository({ "tax.js": "" });
    await list.plan([
      { key: "dark", subject: "Dark <b>theme</b>", isPlan: true, cwd },
      { key: "group", subject: "Colours", parent: "dark" },
      { subject: "Contrast", parent: "group" },
      { subject: "Switch", parent: "dark" },
      { subject: "Print", parent: "dark", hold: "Later" },
      { subject: "Export", isPlan: true, cwd },
    ]);
    const page = await openPage(context, url, screen);
    const plans = page.getByRole("list", { name: "Plans" }).getByRole("listitem");
    await expect
      .poll(() => plans.allTextContents())
      .toEqual([
        "#2Dark <b>theme</b>0 of 4 taskstasks/2-dark-b-theme-bChanges",
        "#7ExportNo tasks yettasks/7-exportChanges",
      ]);

    await startWorker({
      plan: 2,
      executor: ({ id }, { cwd }) => writeFileSync(path.join(cwd, `${id}.css`), `/* ${id} */\n`),
    });
    await plans.getByText("3 of 4 tasks").waitFor();
    await expectAccessible(page);

    await plans.getByRole("button", { name: "Dark" }).click();
    await page.getByRole("status").getByText("5 of 7 tasks").waitFor();
    await page.getByLabel("Plan", { exact: true }).selectOption("7");
    await expectIds(page, ".card", [7]);

    await page.getByRole("link", { name: "Changes of plan #2" }).click();
    await page.getByText("2 files changed").waitFor();
    await page.getByText("/* 4 */").waitFor();
    await page.getByRole("link", { name: "Details" }).click();
    await page.locator(".facts").getByText("tasks/2-dark-b-theme-b").waitFor();
  },
);

test("a second review shows what was asked for, and what has changed since", async (context) => {
  const { url, list, startWorker } = await serveRepository({ "tax.js": "" });
  let turn = 0;
  const work = () =>
    startWorker({
      executor(_, { cwd }) {
        writeFileSync(path.join(cwd, "1.js"), "first\n");
        if (++turn > 1) writeFileSync(path.join(cwd, "2.js"), "second\n");
      },
      review: true,
    });
  await work();
  await rejectTask({ list, id: 1, reason: "Add a second file" });
  await work();

  const page = await openPage(context, url);
  await page.getByRole("link", { name: "Review changes" }).click();
  await page.getByText("2 files changed").waitFor();
  await page.locator(".panel-body").getByText("You had asked: Add a second file").waitFor();
  const since = page.getByRole("region", { name: "Changes since you rejected it" });
  expect(await since.locator(".file-path").allTextContents()).toEqual(["2.js"]);
  await expectAccessible(page);
});

test("a plan shows the branch that its latest work went to", async (context) => {
  const { url, list, cwd, startWorker } = await serveRepository({ "tax.js": "" });
  await list.plan([
    { key: "dark", subject: "Dark", isPlan: true, cwd },
    { subject: "Contrast", parent: "dark" },
    { subject: "Switch", parent: "dark", priority: 0 },
    { subject: "Print", parent: "dark", hold: "Later" },
  ]);
  const executor = ({ id }, { cwd }) => writeFileSync(path.join(cwd, `${id}.css`), "");
  const page = await openPage(context, url);
  const branch = page.getByRole("list", { name: "Plans" }).locator("code");
  await startWorker({ plan: 2, maxTasks: 1, executor });
  await startWorker({ plan: 2, branch: "other", executor });
  await expect.poll(() => branch.textContent()).toBe("other");
});
