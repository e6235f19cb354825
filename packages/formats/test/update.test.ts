import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { importTasks } from "../src/index.js";
import { exported, imported, readTasks, workInRounds } from "./lists.js";

const update = (list, text, options = {}) =>
  importTasks(list, { text }, { update: true, ...options });
const headings = (...titles) =>
  `# Plan\n${titles.map((title, at) => `## Task ${at + 1}: ${title}\n`).join("")}`;

test("a second import says that the file differs, and --update applies it once", async () => {
  const { list } = await imported("- [ ] A\n- [ ] B\n- [ ] C");
  const text = "- [x] A\n- [ ] B (after: C; priority: 0; labels: x)\n  Text\n- [ ] C";
  const before = await exported(list);

  expect(await importTasks(list, { text })).toMatchObject({
    updated: 0,
    warnings: [expect.stringMatching(/differs.*#1, #2\..*--update/)],
  });
  expect(await update(list, text, { dryRun: true })).toMatchObject({ updated: 2 });
  expect(await exported(list)).toBe(before);

  expect(await update(list, text)).toMatchObject({
    created: 0,
    updated: 2,
    skipped: 1,
    warnings: [],
  });
  expect((await readTasks(list)).tasks).toMatchObject({
    A: { status: "completed" },
    B: { blockedBy: ["C"], priority: 0, labels: ["x"], description: "Text" },
  });
  expect(await importTasks(list, { text })).toMatchObject({ warnings: [] });
});

test("started and finished tasks are reported and left alone", async () => {
  const { list } = await imported("- [ ] A\n- [ ] B\n- [ ] C");
  await list.claim("1");
  await list.complete("2");
  expect(await update(list, "- [ ] A\n  New\n- [ ] B\n  New\n- [ ] C\n  New")).toMatchObject({
    updated: 1,
    warnings: [expect.stringMatching(/Not updated.*#1, #2\./)],
  });
  expect((await list.list()).tasks.map((task) => task.description)).toEqual(["", "", "New"]);
});

test("a task that is claimed during the update stops it, and no task is changed", async () => {
  const { list } = await imported("- [ ] A\n- [ ] B");
  const racing = {
    list: (query) => list.list(query),
    import: (tasks, options) => list.import(tasks, options),
    updateMany: async (updates) => (await list.claim("2")) && list.updateMany(updates),
  };
  await expect(update(racing, "- [ ] A\n  New\n- [ ] B\n  New")).rejects.toMatchObject({
    code: "conflict",
  });
  expect((await list.list()).tasks.map((task) => task.description)).toEqual(["", ""]);
});

test("edits made in the list are neither reported nor undone", async () => {
  const text = "- [ ] A\n- [ ] B";
  const { list } = await imported(text);
  await list.create({ subject: "Mine" });
  await list.update("2", { priority: 0, hold: "Ask Bo", addBlockedBy: ["3"] });

  expect(await importTasks(list, { text })).toMatchObject({ warnings: [] });
  await update(list, "- [ ] A\n- [ ] B (after: A; hold: Later)");
  expect(await list.get("2")).toMatchObject({ priority: 0, hold: "Ask Bo", blockedBy: ["1", "3"] });
});

test("tasks can be inserted, reordered and renumbered at once", async () => {
  const { list } = await imported(headings("A", "B", "C"));
  expect(await update(list, headings("C", "New", "A", "B"))).toMatchObject({
    created: 1,
    updated: 3,
  });
  expect((await readTasks(list)).tasks).toMatchObject({
    "Task 1: C": { id: "3", blockedBy: [] },
    "Task 2: New": { blockedBy: ["Task 1: C"] },
    "Task 3: A": { id: "1", blockedBy: ["Task 2: New"] },
    "Task 4: B": { blockedBy: ["Task 3: A"] },
  });
});

test("a numbered task that is reworded keeps its id", async () => {
  const { list } = await imported(headings("A", "B", "C"));
  expect(await update(list, headings("A", "Better", "C"))).toMatchObject({
    created: 0,
    updated: 1,
  });
  expect((await list.get("2")).subject).toBe("Task 2: Better");
});

test("a removed task is held and blocks nothing, until the file has it again", async () => {
  const { list } = await imported(headings("A", "B", "C"));
  expect((await update(list, headings("B", "C"))).warnings).toContain(
    "No longer in the file, and put on hold: #1.",
  );
  expect((await list.list()).tasks.map(({ stage }) => stage)).toEqual([
    "on_hold",
    "ready",
    "blocked",
  ]);
  await update(list, headings("A", "B", "C"));
  expect((await list.list()).tasks.map(({ stage }) => stage)).toEqual([
    "ready",
    "blocked",
    "blocked",
  ]);
});

test("an edited export updates the list that it came from", async () => {
  const { list } = await imported('{"tasks": [{"subject": "A"}, {"subject": "B"}]}');
  const text = (await exported(list, "markdown")).replace("] B", "] B (after: A)");
  expect(await update(list, text)).toMatchObject({ created: 0, updated: 1 });
  expect(await workInRounds(list)).toEqual(["A", "B"]);
});

test("a cycle in the file does not stop an update", async () => {
  const { list } = await imported("- [ ] A\n- [ ] B");
  await update(list, "- [ ] A (after: B)\n- [ ] B (after: A)");
  expect(await workInRounds(list)).toHaveLength(2);
});

describe("files that version 0.1 imported", () => {
  // list.jsonl is that version's export, after it imported the other files of the folder.
  const read = (name) =>
    readFileSync(new URL(`fixtures/imported-by-0.1/${name}`, import.meta.url), "utf8");

  test.each(["numbered.md", "headings.md", "phases.md", "issues.json"])(
    "%s is not doubled",
    async (name) => {
      const { list } = await imported(read("list.jsonl"));
      expect(await importTasks(list, { text: read(name) })).toMatchObject({ created: 0 });
      expect(await update(list, read(name))).toMatchObject({ created: 0 });
      expect((await importTasks(list, { text: read(name) })).warnings.join()).not.toContain(
        "differs",
      );
    },
  );

  test("--update gives them their order and statuses", async () => {
    const { list } = await imported(read("list.jsonl"));
    await update(list, read("numbered.md"));
    await update(list, read("issues.json"));
    expect((await readTasks(list)).tasks).toMatchObject({
      "1.1 Drive the element": { parent: "1. Heat the water", stage: "ready" },
      "1.2 Test the element": { stage: "on_hold" },
      "2. Ring the bell": { blockedBy: ["1. Heat the water"] },
      "The cord is short": { status: "completed" },
    });
  });
});
