import { writeFileSync } from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { importTasks } from "../src/index.js";
import { emptyList, exported, folderOf, imported, readTasks, workInRounds } from "./lists.js";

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

test("an update keeps a plan's tasks in it, and its goal the file's text unless that was edited", async () => {
  const write = (...items) => `# Dark\n\n${items.map((item) => `- [ ] ${item}\n`).join("")}`;
  const { list, plan } = await imported(write("A", "B", "C"), { plan: true });
  expect(plan).toEqual({ id: "1", branch: "tasks/1-dark" });
  expect(await update(list, write("A", "B", "D"))).toMatchObject({ created: 1, plan });
  expect(await list.get(1)).toMatchObject({
    description: write("A", "B", "D"),
    subtasks: ["2", "3", "5"],
  });

  await list.update(1, { description: "My own words" });
  await update(list, write("A", "B", "D", "E"));
  expect((await list.get(1))?.description).toBe("My own words");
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

const steps = (...subjects) => `## Steps\n${subjects.map((each) => `- [ ] ${each}\n`).join("")}`;

test("tasks can be inserted and reordered at once", async () => {
  const { list } = await imported(steps("A", "B", "C"));
  expect(await update(list, steps("C", "New", "A", "B"))).toMatchObject({ created: 1, updated: 1 });
  expect(await workInRounds(list)).toEqual(["C", "New", "A", "B"]);
});

test("renumbered tasks are the same tasks, so finished work is not done again", async () => {
  const { list } = await imported(headings("A", "B", "C"));
  await list.complete(1);
  const text = headings("New", "A", "C", "B");
  expect(await importTasks(list, { text }, { dryRun: true })).toMatchObject({ created: 1 });
  await update(list, text);
  expect((await readTasks(list)).tasks).toMatchObject({
    "Task 1: A": { id: "1", status: "completed" },
    "Task 3: C": { id: "3", blockedBy: expect.arrayContaining(["Task 1: New"]) },
    "Task 4: B": { id: "2", stage: "blocked" },
  });
  expect(await update(list, text)).toMatchObject({ created: 0, updated: 0 });
});

test.each([
  ["drops", steps("Task 1: A", "Task 2: B"), steps("A", "B"), 0],
  ["gains", steps("A", "B"), steps("1.1 A", "1.2 B"), 0],
  ["only looks like it has", steps("A", "404 page"), steps("A", "500 page"), 1],
  ["is told from another only by", steps("A", "2. Check"), steps("A", "1. Check", "3. Check"), 2],
])("a second import of a subject that %s a number", async (_, before, text, created) => {
  const { list } = await imported(before);
  expect(await importTasks(list, { text })).toMatchObject({ created });
});

test("a task that is inserted before a started one blocks the next", async () => {
  const { list } = await imported(headings("A", "B"));
  await list.claim(1);
  await update(list, headings("New", "A", "B"));
  await list.complete(1);
  expect(await list.get(2)).toMatchObject({ stage: "blocked", openBlockers: ["3"] });
});

test.each([
  ["for the next feature", ["Export", "Route", "Test\nThe export", "Document\nThe export"], 4],
  ["with a task reworded", ["Sign in", "Test\nThe login", "Document\nThe login"], 1],
  ["with notes and a new task", ["Login", "Test\nIt passed", "Document\nSee docs", "Ship"], 1],
])("a finished plan's file is used again %s", async (_, titles, created) => {
  const { list } = await imported(headings("Login", "Test\nThe login", "Document\nThe login"));
  await workInRounds(list);
  expect(await importTasks(list, { text: headings(...titles) })).toMatchObject({ created });
});

test("a rewritten file keeps the open tasks that it still has, and repeats finished ones", async () => {
  const before = headings("Test", "Document", "A", "B", "C");
  const file = { path: path.join(folderOf({ "plan.md": before }), "plan.md") };
  const { list } = await imported(file);
  await list.complete(1);
  writeFileSync(file.path, headings("Test", "Document", "X", "Y", "Z"));
  expect(await importTasks(list, file, { update: true })).toMatchObject({
    created: 4,
    warnings: expect.arrayContaining(["No longer in the file, and put on hold: #3, #4, #5."]),
  });
  expect(await workInRounds(list)).toHaveLength(5);
  expect(await importTasks(list, file)).toMatchObject({ created: 0 });
});

test("a removed task is held and blocks nothing, until the file has it again", async () => {
  const { list } = await imported(steps("A", "B", "C"));
  expect((await update(list, steps("B", "C"))).warnings).toContain(
    "No longer in the file, and put on hold: #1.",
  );
  expect((await list.list()).tasks.map(({ stage }) => stage)).toEqual([
    "on_hold",
    "ready",
    "blocked",
  ]);
  await update(list, steps("A", "B", "C"));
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

describe("a ticked task", () => {
  test.each([
    ["waits for a review", { hold: "Review it", holdKind: "review" }],
    ["failed", { hold: "It failed", holdKind: "failed" }],
    ["waits for a worker to go on", {}],
  ])("whose job %s is left as it is, and the rest is applied", async (_, hold) => {
    const { list } = await imported("- [ ] A\n- [ ] B");
    await list.claim("1", { supervised: true });
    await list.saveJob("1", { job: { phase: "queued", attempt: 1 }, status: "pending", ...hold });
    const before = await list.get("1");

    expect(await update(list, "- [x] A\n  New\n- [x] B")).toMatchObject({
      updated: 1,
      warnings: ["Not completed, because a worker's attempt has not landed: #1."],
    });
    expect(await list.get("1")).toEqual(before);
    expect((await list.get("2")).status).toBe("completed");
  });

  test("that a worker holds is left as it is", async () => {
    const { list } = await imported("- [ ] A");
    await list.claim("1", { supervised: true });
    const before = await list.get("1");
    expect((await update(list, "- [x] A")).warnings).toEqual([expect.stringContaining("started")]);
    expect(await list.get("1")).toEqual(before);
  });

  test("that a hook rejects is reported, and stays pending", async () => {
    const hooks = { TaskCompleted: () => ({ decision: "block", reason: "Tests fail" }) };
    const list = await emptyList({ hooks });
    await update(list, "- [ ] A");
    expect(await update(list, "- [x] A")).toMatchObject({
      updated: 0,
      warnings: [expect.stringContaining("Tests fail")],
    });
    expect((await list.get("1")).status).toBe("pending");
  });

  test("that the list refuses is reported, and completed by a later update", async () => {
    const plan = (a, b, c) => `- [${a}] A (after: B)\n- [${b}] B\n- [${c}] C (owner: bo)`;
    const { list } = await imported(plan(" ", " ", " "));
    expect(await update(list, plan("x", " ", "x"))).toMatchObject({
      updated: 1,
      warnings: [expect.stringMatching(/^Did not complete #1.*blocked by #2/)],
    });
    expect(await update(list, plan("x", "x", "x"))).toMatchObject({ updated: 2, warnings: [] });
    expect((await list.list()).tasks.map(({ status }) => status)).toEqual(
      Array(3).fill("completed"),
    );
  });
});

test("import ids and checksums are those that version 0.2 stored", async () => {
  const { tasks } = await imported("# Kettle\n- [ ] 1. Heat\n  - [ ] 1.1 Wire\n- [ ] 2. Ring");
  expect(
    Object.values(tasks).map(({ metadata }) => [metadata.importId, metadata.importChecksum]),
  ).toEqual([
    ["markdown:caa78713:1-heat-08164cfe", "1d4c0498.cc32a525......"],
    ["markdown:caa78713:1-1-wire-8d81ee99", "2b66a818.cc32a525.....501a588c."],
    ["markdown:caa78713:2-ring-97631584", "80dbb4ec.cc32a525......501a588c"],
  ]);
});
