import { chromiumPages } from "@tasks/test-support/chromium";
import { expect, onTestFinished, test, vi } from "vitest";
import { cardsIn, expectIds } from "./page-queries.js";
import { serveBoard, servePlan } from "./serve-board.js";

const openPage = chromiumPages();

test("a refused task keeps what was typed, and is added once it is corrected", async (context) => {
  const { url, list } = await servePlan();
  const page = await openPage(context, url);
  await page.getByRole("button", { name: "New task" }).click();
  await page.getByLabel("Subject").fill("Announce it");
  await page.getByLabel("Labels").fill("blog, go to market");
  await page.getByLabel("Blocked by").fill("#4, 99");
  await page.keyboard.press("Enter");
  await page.getByRole("dialog").getByRole("alert").getByText("99").waitFor();

  await page.getByLabel("Blocked by").fill("#4 3");
  await page.getByLabel("Subject").press("Control+Enter");
  await expectIds(page, cardsIn("Blocked"), [4, 5]);
  expect(await list.get(5)).toMatchObject({
    subject: "Announce it",
    labels: ["blog", "go to market"],
    blockedBy: expect.arrayContaining(["3", "4"]),
    priority: 2,
  });
});

test("with a slow hook, a late refusal is shown and the next task's text is kept", async (context) => {
  const verdicts: ((verdict?: { decision: "block"; reason: string }) => void)[] = [];
  const { url, list } = await serveBoard({
    hooks: { TaskCreated: () => new Promise((resolve) => verdicts.push(resolve)) },
  });
  const page = await openPage(context, url);
  await page.getByText("No tasks yet").waitFor();
  for (const [index, subject] of ["Refused", "Accepted"].entries()) {
    await page.getByRole("button", { name: "New task" }).click();
    await page.getByLabel("Subject").fill(subject);
    await page.keyboard.press("Enter");
    await expect.poll(() => verdicts).toHaveLength(index + 1);
    await page.keyboard.press("Escape");
  }
  await page.getByRole("button", { name: "New task" }).click();
  await page.getByLabel("Subject").fill("Still typing");

  verdicts[0]?.({ decision: "block", reason: "Name a ticket" });
  verdicts[1]?.();
  await page
    .locator(".banners")
    .getByText(/Refused.*Name a ticket/)
    .waitFor();
  await page.getByText("Added #2").waitFor();
  expect(await page.getByLabel("Subject").inputValue()).toBe("Still typing");
  expect((await list.list()).tasks).toMatchObject([{ subject: "Accepted" }]);

  await page.reload();
  await page.getByRole("button", { name: "Reopen" }).click();
  expect(await page.getByLabel("Subject").inputValue()).toBe("Refused");
  await page.getByRole("dialog").getByRole("button", { name: "Discard" }).click();
  await page.getByRole("button", { name: "New task" }).click();
  expect(await page.getByLabel("Subject").inputValue()).toBe("Still typing");
});

test("a task's text, priority, labels, edges and hold can be edited", async (context) => {
  const { url, list } = await servePlan();
  const page = await openPage(context, `${url}#/board/4`);
  await page.getByRole("button", { name: "Edit" }).click();
  const dialog = page.getByRole("dialog");
  await dialog.getByLabel("Subject").fill("Ship version 2");
  await dialog.getByLabel("Description").fill("Tag it.\nThen publish.");
  await dialog.getByLabel("Priority").selectOption("1");
  await dialog.getByLabel("Labels").fill("release");
  await dialog.getByLabel("Blocked by").fill("#3");
  await dialog.getByLabel("Hold").fill("Not on a Friday");
  await list.update(4, { addLabels: ["added-meanwhile"] });
  await dialog.getByRole("button", { name: "Save" }).click();
  await page.getByText("Saved #4").waitFor();
  expect(await list.get(4)).toMatchObject({
    subject: "Ship version 2",
    description: "Tag it.\nThen publish.",
    priority: 1,
    labels: ["added-meanwhile", "release"],
    blockedBy: ["3"],
    hold: "Not on a Friday",
  });
});

test("an edit does not overwrite someone else's until the person has been told", async (context) => {
  const { url, list } = await servePlan();
  const page = await openPage(context, `${url}#/board/3`);
  await page.getByRole("button", { name: "Edit" }).click();
  await page.getByLabel("Description").fill("Mine");
  await list.update(3, { description: "Theirs", subject: "Renamed" });
  await page.keyboard.press("Control+Enter");
  await page.getByRole("alert").getByText('Its description is now "Theirs"').waitFor();
  expect((await list.get(3))?.description).toBe("Theirs");

  await page.keyboard.press("Control+Enter");
  await page.getByText("Saved #3").waitFor();
  expect(await list.get(3)).toMatchObject({ description: "Mine", subject: "Renamed" });
});

test("a task's detail shows attempts, takes a note, and releases the task", async (context) => {
  const { url, list, agent, host } = await servePlan();
  const run = await host.run({ type: "local_bash", command: "echo no such table; exit 1" });
  await agent.linkRun(2, { run: run.id });
  const page = await openPage(context, `${url}#/board/2`);

  await page.getByRole("button", { name: "Add note" }).click();
  await page.getByRole("alert").getByText("blank").waitFor();
  await page.getByLabel("New note").fill("Use cursors");
  await page.keyboard.press("Control+Enter");
  await page.locator(".notes").getByText("Use cursors").waitFor();
  await page.getByRole("button", { name: "Release" }).click();
  await page.locator(".history").getByText("maya released it").waitFor();
  expect(await list.get(2)).toMatchObject({
    stage: "ready",
    notes: [{ text: "Use cursors", author: "maya" }],
  });

  await page.getByRole("link", { name: run.id }).click();
  await page.getByRole("log").getByText("no such table").waitFor();
});

test("Release is refused if another agent took the abandoned task meanwhile", async (context) => {
  const { url, list, agent } = await servePlan();
  await list.as("sleeper").claim({ id: 3, leaseMs: 1 });
  const page = await openPage(context, `${url}#/board/3`);
  await page.getByText("The lease of sleeper expired just now").waitFor();

  await agent.claim(3);
  // The page has the new owner by now, but the person need not have noticed.
  await page.locator(".facts").getByText("codex").waitFor();
  await page.getByRole("button", { name: "Release" }).click();
  await page.getByRole("alert").getByText("owned by codex").waitFor();
  expect(await list.get(3)).toMatchObject({ stage: "in_progress", owner: "codex" });

  await page.getByRole("button", { name: "Release" }).click();
  await expectIds(page, cardsIn("Ready"), [3]);
});

test("Retry lifts a hold", async (context) => {
  const { url, list } = await servePlan();
  await list.update(3, { hold: "Failed twice" });
  const page = await openPage(context, url);
  await page.getByText("Failed twice").click();
  await page.getByRole("button", { name: "Retry" }).click();
  await expectIds(page, cardsIn("Ready"), [3]);
});

test("Release is refused if the task was released and claimed again meanwhile", async (context) => {
  const { url, list, agent } = await servePlan();
  const page = await openPage(context, `${url}#/board/2`);
  const release = page.getByRole("button", { name: "Release" });
  await release.waitFor();
  await agent.release(2);
  await release.waitFor({ state: "detached" });
  // Under the same name, as a worker would.
  await agent.claim(2);
  await release.click();
  await page.getByRole("alert").getByText("has changed").waitFor();
  expect((await list.get(2))?.owner).toBe("codex");
});

test("Release works at once on a task whose lease ended after it was opened", async (context) => {
  const { url, list } = await servePlan();
  const sleeper = list.as("sleeper");
  await sleeper.claim({ id: 3, leaseMs: 60_000 });
  const page = await openPage(context, `${url}#/board/3`);
  await page.locator(".panel-title").getByText("In progress").waitFor();
  vi.setSystemTime(Date.now() + 120_000);
  onTestFinished(() => void vi.useRealTimers());
  expect((await list.get(3))?.stage).toBe("abandoned");
  await page.getByRole("button", { name: "Release" }).click();
  await page.getByText("Released #3").waitFor();
});

test("an answer is not offered for a later question", async (context) => {
  const { url, list, agent } = await servePlan();
  await agent.ask(2, "REST or GraphQL?");
  const page = await openPage(context, url);
  const box = page.getByLabel("Your answer to #2");
  await box.fill("REST");
  await list.answer(2, "GraphQL");
  await page.getByRole("alert").getByText("answered or changed since you typed: “REST”").waitFor();
  await agent.ask(2, "Which version?");
  expect(await box.inputValue()).toBe("");

  await page.getByRole("button", { name: "Dismiss" }).click();
  await box.fill("The latest");
  await page.getByRole("button", { name: "Answer" }).click();
  await page.getByText("Answered #2").waitFor();
  expect((await agent.inbox()).at(-1)).toMatchObject({ type: "answered", text: "The latest" });
  expect(await page.getByRole("alert").count()).toBe(0);
});

test("an answer is refused if the question changes while it is being sent", async (context) => {
  const { url, list, agent } = await servePlan();
  await agent.ask(2, "REST or GraphQL?");
  const page = await openPage(context, url);
  await page.route(/answer/, (route) =>
    agent.ask(2, "Which version?").then(() => route.continue()),
  );
  await page.getByLabel("Your answer to #2").fill("REST");
  await page.getByRole("button", { name: "Answer" }).click();
  await page.getByRole("alert").getByText("has changed since you saw it").waitFor();
  expect((await list.get(2))?.attention).toBe("question");
});

test("Edit shows current values in the fields that were not touched", async (context) => {
  const { url, list } = await servePlan();
  const page = await openPage(context, `${url}#/board/4`);
  await page.getByRole("button", { name: "Edit" }).click();
  await page.getByLabel("Description").fill("Mine");
  await page.keyboard.press("Escape");
  await list.update(4, { subject: "Renamed", priority: 0 });
  await page.getByRole("heading", { name: "Renamed" }).waitFor();

  await page.getByRole("button", { name: "Edit" }).click();
  const dialog = page.getByRole("dialog");
  const values = ["Subject", "Description", "Priority"].map((name) =>
    dialog.getByLabel(name).inputValue(),
  );
  expect(await Promise.all(values)).toEqual(["Renamed", "Mine", "0"]);
  await dialog.getByLabel("Priority").selectOption("2");
  await dialog.getByRole("button", { name: "Save" }).click();
  await page.getByText("Saved #4").waitFor();
  expect(await list.get(4)).toMatchObject({ subject: "Renamed", description: "Mine", priority: 2 });
});

test("bad input is refused under its field's name, and a label with a comma can be removed", async (context) => {
  const { url, list } = await servePlan();
  await list.update(3, { labels: ["a, b", 'say "hi"', "docs"] });
  const page = await openPage(context, `${url}#/board/3`);
  await page.getByRole("button", { name: "Edit" }).click();
  const dialog = page.getByRole("dialog");
  for (const [name, text, message] of [
    ["Blocked by", "two", "Blocked by takes task ids such as 3, not “two”."],
    ["Part of", "1 2", "Part of takes one task id."],
    ["Hold", "  ", "Hold must give a reason, or be empty."],
    ["Labels", "x".repeat(201), "One of the labels is longer than the limit of 200 characters."],
  ]) {
    const before = await dialog.getByLabel(name).inputValue();
    await dialog.getByLabel(name).fill(text);
    await page.keyboard.press("Enter");
    await dialog.getByText(message, { exact: true }).waitFor();
    await dialog.getByLabel(name).fill(before);
  }
  expect(await dialog.getByLabel("Labels").inputValue()).toBe('"a, b", "say ""hi""", docs');
  await dialog.getByLabel("Labels").fill('"say ""hi""", docs, "c, d"');
  await page.keyboard.press("Enter");
  await page.getByText("Saved #3").waitFor();
  expect((await list.get(3))?.labels).toEqual(['say "hi"', "docs", "c, d"]);
});

test("a task that is being saved during a reload is reported as added", async (context) => {
  const hooks: (() => void)[] = [];
  const { url, list } = await serveBoard({
    hooks: { TaskCreated: () => new Promise<void>((resolve) => hooks.push(resolve)) },
  });
  const page = await openPage(context, url);
  await page.getByRole("button", { name: "New task" }).click();
  await page.getByLabel("Subject").fill("Announce it");
  await page.keyboard.press("Enter");
  await expect.poll(() => hooks).toHaveLength(1);
  await page.reload();
  await page.getByRole("button", { name: "Reopen" }).click();
  expect(await page.getByLabel("Subject").isEditable()).toBe(false);

  hooks[0]?.();
  await page.getByText("Added #1").waitFor();
  expect(await page.getByRole("alert").count()).toBe(0);
  expect((await list.counts()).total).toBe(1);
});

test("a refusal is shown even if the panel was closed before it came", async (context) => {
  const { url, list } = await servePlan();
  const page = await openPage(context, `${url}#/board/3`);
  await page.route(/notes/, async (route) => {
    await page.getByRole("button", { name: "Close" }).click();
    await list.delete(3);
    await route.continue();
  });
  await page.getByLabel("New note").fill("Too late");
  await page.keyboard.press("Control+Enter");
  await page.locator(".banners").getByRole("alert").getByText("#3").waitFor();
});
