import { truncateSync } from "node:fs";
import path from "node:path";
import { Readable } from "node:stream";
import { limits } from "@tasks/core";
import { expect, test } from "vitest";
import { importTasks } from "../src/index.js";
import { emptyList, folderOf, imported, json, jsonl } from "./lists.js";

const taskMaster = (...titles) =>
  json({ tasks: titles.map((title, at) => ({ id: at + 1, title })) });
const checklist = (...subjects) => subjects.map((subject) => `- [ ] ${subject}`).join("\n");
const beads = (...titles) => jsonl(...titles.map((title, at) => ({ id: `bd-${at}`, title })));
const writers = Object.entries({ taskMaster, checklist, beads });

test.each(writers)(
  "%s: a second import adds only what is new, archived or not",
  async (_, write) => {
    const { list } = await imported(write("A", "B", "C"));
    await list.complete("1");
    await list.archive();

    const again = await importTasks(list, { text: write("A", "B", "C") });
    const grown = await importTasks(list, { text: write("A", "B", "C", "D") });
    expect([again, grown]).toMatchObject([
      { created: 0, skipped: 3 },
      { created: 1, skipped: 3 },
    ]);
  },
);

test.each(writers)("%s: another project's tasks are not taken for repeats", async (_, write) => {
  const { list } = await imported(write("Set up", "B", "C"));
  expect(await importTasks(list, { text: write("Set up", "Y", "Z") })).toMatchObject({
    created: 3,
  });
});

test("a task that was renamed at its source is not added again, and that is reported", async () => {
  const { list } = await imported(taskMaster("A", "B", "C"));
  expect(await importTasks(list, { text: taskMaster("A", "B", "Renamed") })).toMatchObject({
    created: 0,
    warnings: [expect.stringContaining("other subjects: #3"), expect.stringContaining("--update")],
  });
});

test("a new item can wait for one that an earlier import brought", async () => {
  const { list } = await imported(checklist("A", "B"));
  await importTasks(list, { text: checklist("New (after: B)", "A", "B") });
  expect(await list.get("3")).toMatchObject({ subject: "New", blockedBy: ["2"] });
});

test("a dry run reports what a real one does, and changes nothing", async () => {
  const list = await emptyList();
  const input = { text: checklist("A (after: B)", "B (after: A)") };
  const report = await importTasks(list, input, { dryRun: true });

  expect((await list.list()).total).toBe(0);
  expect(report).toMatchObject({ created: 2, warnings: [expect.stringContaining("cycle")] });
  expect(await importTasks(list, input)).toEqual(report);
});

test("a stream is read whole, even when a chunk ends inside a character", async () => {
  const bytes = Buffer.from("- [ ] 设计");
  const stream = Readable.from([bytes.subarray(0, 7), bytes.subarray(7)]);
  expect((await imported({ stream })).subjects).toEqual(["设计"]);
});

test.each([
  ["a broken line", `${beads("A")}\n\n{"title": "B`, /input:3: not valid JSON/],
  ["a broken first line", `{"id": "a", "ti\n${beads("A")}`, /input:1: not valid JSON/],
  ["a broken document", '{\n"tasks": [\n{"title": "A"},\n]\n}', /input:4: not valid JSON/],
  ["a missing title", `${beads("A")}\n{"id": "b"}`, /input:2: "title" is missing/],
  [
    "a wrong type",
    json({ tasks: [{ title: "A" }, { title: ["B"] }] }),
    /input:7: expected text in "title"/,
  ],
  ["a line that is no object", `${beads("A")}\n7`, /input:2: expected an object/],
  ["a subject past the limit", checklist("A", "B".repeat(2001)), /input:2: subject is longer/],
  [
    "a merge conflict",
    `${beads("A")}\n<<<<<<< HEAD\n=======\n>>>>>>> b`,
    /input:2: a merge conflict/,
  ],
  ["an open code fence", "- [ ] A\n```\n- [ ] B", /input:2: this code block/],
  [
    "bottomless JSON",
    `{"title": "A", "design": ${"[".repeat(50_000)}${"]".repeat(50_000)}}`,
    /too deep/,
  ],
  ["other JSON", '{"name": "x"}', /input:1: this JSON holds no tasks/],
  ["prose", "Dear reader", /found no tasks/],
  ["nothing", " \n", /it is empty/],
])("%s is refused with its place and cause, and nothing is added", async (_, text, message) => {
  const list = await emptyList();
  await expect(importTasks(list, { text })).rejects.toThrow(message);
  expect((await list.list()).total).toBe(0);
});

test("a path that cannot be imported says why", async () => {
  const folder = folderOf({
    "latin.md": Buffer.from("- [ ] caf\xe9", "latin1"),
    huge: "",
    "empty/notes.txt": "",
    "two/.beads/issues.jsonl": beads("A"),
    "two/.taskmaster/tasks/tasks.json": taskMaster("A"),
  });
  truncateSync(path.join(folder, "huge"), limits.importBytes + 1);
  const failure = (name) => expect(imported({ path: path.join(folder, name) })).rejects;

  await failure("missing").toThrow("no such file");
  await failure("latin.md").toThrow("not UTF-8");
  await failure("huge").toMatchObject({ code: "limit_exceeded" });
  await failure("empty").toThrow("found no tasks");
  await failure("two").toThrow("several sources");
});

test("a new task that takes a renumbered one's id is added, once", async () => {
  const { list } = await imported(taskMaster("A", "B", "C"));
  const text = taskMaster("A", "B", "New", "C");
  expect(await importTasks(list, { text })).toMatchObject({ created: 1, skipped: 3 });
  expect(await list.get("4")).toMatchObject({ subject: "New" });
  expect(await importTasks(list, { text })).toMatchObject({ created: 0, skipped: 4 });
});

const dated = (times, ...titles) =>
  jsonl(...titles.map((title, at) => ({ id: `bd-${at}`, title, created_at: times[at] })));
const [nine, ten, eleven] = ["09", "10", "11"].map((hour) => `2025-06-01T${hour}:00:00Z`);

test.each([
  ["on the same days", ["2025-06-01", "2025-06-02"]],
  ["in the same instant", [nine, nine]],
])("another project whose tasks were made %s is not taken for a repeat", async (_, times) => {
  const { list } = await imported(dated(times, "A", "B"));
  expect(await importTasks(list, { text: dated(times, "Y", "Z") })).toMatchObject({ created: 2 });
});

test("times of creation tell a renamed task from a new one with a used id or subject", async () => {
  const { list } = await imported(dated([nine, nine, nine, ten, ten], "A", "B", "C", "D", "E"));
  const text = dated([nine, nine, nine, ten, eleven], "A", "B", "C", "Renamed", "D");
  expect(await importTasks(list, { text })).toMatchObject({ created: 1, skipped: 4 });
  expect(await list.get("6")).toMatchObject({ subject: "D" });
});

test("an item that moves under another heading is not added again", async () => {
  const { list } = await imported(`# To do\n${checklist("A", "B")}`);
  expect(await importTasks(list, { text: "# To do\n- [ ] B\n# Done\n- [x] A" })).toMatchObject({
    created: 0,
    warnings: [expect.stringMatching(/moved.* #1/), expect.stringMatching(/differs.* #1/)],
  });
});

test("the same steps under another title are added, and that is reported", async () => {
  const { list } = await imported(`# Search\n${checklist("Build", "Test")}`);
  const text = `# Billing\n${checklist("Build", "Test")}`;
  expect(await importTasks(list, { text })).toMatchObject({
    created: 2,
    warnings: [expect.stringMatching(/same subjects.* #1, #2/)],
  });
});

test("a plan's nested subtasks are tasks", async () => {
  const subtasks = [{ title: "B", children: [{ title: "C" }] }];
  const plan = json({
    tasks: [
      { id: "a", title: "A", subtasks },
      { title: "D", depends_on: ["a"] },
    ],
  });
  expect((await imported(plan)).tasks).toMatchObject({
    B: { parent: "A" },
    C: { parent: "B" },
    D: { blockedBy: ["A"] },
  });
});

test.each([
  ["a line separator in the first issue", jsonl({ title: "A", design: "\u2028" }, { title: "B" })],
  [
    "a link to nothing",
    jsonl({ title: "A", dependencies: [{ depends_on_id: "" }] }, { title: "B" }),
  ],
  ["a document with a task on each line", '{"tasks": [\n{"subject": "A"},\n{"subject": "B"}]}'],
  ["a time that was never set", dated(["0001-01-01T00:00:00Z"], "A", "B")],
  ["a quoted merge conflict", "- [ ] A\n```\n<<<<<<< HEAD\n=======\n>>>>>>> b\n```\n- [ ] B"],
])("%s does not stop an import", async (_, text) => {
  expect((await imported(text)).subjects).toEqual(["A", "B"]);
});

test.each([
  ["Markdown", "- [ ] A\n".repeat(limits.workingTasks + 1), "100,000 tasks"],
  ["JSON", `[${'{"subject":"A"},'.repeat(limits.workingTasks)}{}]`, "100,000 tasks"],
  ["JSON Lines", '{"title":"A"}\n'.repeat(limits.workingTasks + 1), "100,000 tasks"],
  ["blank lines", `- [ ] A${"\n".repeat(5_000_001)}`, "5,000,000 lines"],
  ["ranges", `- [ ] A (after: ${"1-1000, ".repeat(1001)}1)`, "1,000,000 dependencies"],
])("%s past a limit is refused", async (_, text, message) => {
  await expect(imported(text)).rejects.toMatchObject({
    code: "limit_exceeded",
    message: expect.stringContaining(message),
  });
});

test("warnings are bounded in number and length", async () => {
  const { warnings } = await imported(`- [ ] A (after: ${"x".repeat(900)})\n`.repeat(150));
  expect(warnings).toHaveLength(101);
  expect(warnings[0]).toHaveLength(500);
  expect(warnings.at(-1)).toContain("50 more");
});
