import { setTimeout as sleep } from "node:timers/promises";
import { scratchFolder } from "@tasks/test-support/scratch";
import { expect, onTestFinished, test, vi } from "vitest";
import { FileReader } from "../src/file-store/file-reader.js";
import { createFileStore } from "../src/file-store/file-store.js";
import { FolderWatch } from "../src/file-store/folder-watch.js";
import { Layout } from "../src/file-store/layout.js";
import { sweepIntervalMs } from "../src/file-store/mirror.js";
import { clip, printable, singleLine } from "../src/index.js";
import { findCycles } from "../src/rules/cycles.js";
import { blockedAncestorOf, standingStill } from "../src/rules/readiness.js";
import { TaskIndex } from "../src/store/task-index.js";
import { scratchList } from "./support/programs.js";

test("a cycle around a chain of 100,000 is found, and told briefly", () => {
  const size = 100_000;
  const graph = {
    get: (id) => ({ id, subtasks: [], blockedBy: [String(id === "1" ? size : id - 1)] }),
  };
  const [cycle, ...others] = findCycles(graph, ["1"], ({ task }) => task === "1");
  expect(cycle.link).toEqual({ task: "1", kind: "blockedBy", other: "100000" });
  expect(cycle.path).toMatch(/^#1 → #100000 → .{1,100} … .{1,100} #2 → #1$/);
  expect(others).toEqual([]);
});

test("a pass over deeply nested subtasks looks at each only a few times", () => {
  const size = 2000;
  const tasks = Array.from({ length: size }, (_, id) => ({
    id: String(id),
    parent: id > 0 ? String(id - 1) : undefined,
    hold: id === 500 ? "Wait" : undefined,
    blockedBy: [],
  }));
  const get = vi.fn((id) => tasks[id]);
  const graph = standingStill({ get });
  const holders = tasks.toReversed().map((task) => blockedAncestorOf(task, graph)?.id);
  expect(holders).toEqual([...Array(size - 501).fill("500"), ...Array(501).fill(undefined)]);
  expect(get.mock.calls.length).toBeLessThan(3 * size);
});

test("in a loop of parents, a task on hold holds back the others and not itself", () => {
  const tasks = [{ parent: "1", hold: "Wait" }, { parent: "2" }, { parent: "0" }].map(
    (task, id) => ({ ...task, id: String(id), blockedBy: [] }),
  );
  const graph = standingStill({ get: (id) => tasks[id] });
  const holders = [0, 1, 2, 0].map((id) => blockedAncestorOf(tasks[id], graph)?.id);
  expect(holders).toEqual([undefined, "0", "0", undefined]);
});

test("a working list stops at 100,000 tasks", async () => {
  const { list } = await scratchList();
  await list.create({ subject: "One" });
  await expect(list.plan(Array(100_000).fill({ subject: "x" }))).rejects.toMatchObject({
    code: "limit_exceeded",
    message: expect.stringContaining("100,000"),
  });
});

test.each(["blockers", "subtasks"])(
  "completing one of a task's many %s reads few of the others, and the last frees it",
  async (kind) => {
    const store = createFileStore({ folder: scratchFolder() });
    const { list } = await scratchList({ store });
    const keys = Array.from({ length: 40 }, (_, at) => `part ${at}`);
    await list.plan([
      { key: "whole", subject: "Whole", blockedBy: kind === "blockers" ? keys : [] },
      ...keys.map((key) => ({ key, subject: key, parent: kind === "subtasks" ? "whole" : "" })),
    ]);
    const reads = vi.spyOn(FileReader.prototype, "get");
    onTestFinished(() => reads.mockRestore());
    expect((await list.complete(2)).unblocked).toEqual([]);
    expect(new Set(reads.mock.calls.flat(2)).size).toBeLessThan(10);

    for (let id = 41; id > 3; id--) expect((await list.complete(id)).unblocked).toEqual([]);
    expect((await list.complete(3)).unblocked).toEqual(["1"]);
  },
);

test("a new subtask or dependent of a task with many subtasks reads none of them", async () => {
  const { list } = await scratchList();
  const parts = Array.from({ length: 40 }, () => ({ subject: "Part", parent: "whole" }));
  await list.plan([{ key: "whole", subject: "Whole" }, ...parts]);
  const reads = vi.spyOn(FileReader.prototype, "get");
  onTestFinished(() => reads.mockRestore());
  await list.create({ subject: "One more part", parent: 1 });
  await list.create({ subject: "Afterwards", blockedBy: [1] });
  expect(new Set(reads.mock.calls.flat(2))).toEqual(new Set(["1"]));
});

test("text is never cut inside a character", () => {
  expect([clip("a😀😀", 3), clip("a😀😀", 4), clip("a😀😀", 5)]).toEqual(["a…", "a😀…", "a😀😀"]);
});

test("printed text cannot move a cursor, reorder a line or start another", () => {
  const text = "a\u001b[2J\u009b\u202eb\r\nc\u2028d\te";
  expect(printable(text)).toBe("a\\u001b[2J\\u009b\\u202eb\nc\nd\te");
  expect(singleLine(text)).toBe("a\\u001b[2J\\u009b\\u202eb c d e");
});

test("a create after a pause does not look at every file of a long list", async ({ skip }) => {
  const { list, file } = await scratchList();
  await list.import(Array(600).fill({ subject: "Task" }));
  const watch = new FolderWatch(new Layout(file("")), () => {});
  const isTrusted = watch.establish() && watch.hasMissedNothing();
  watch.close();
  skip(!isTrusted, "events are trusted only on Linux's local file systems");
  await list.list();
  await sleep(sweepIntervalMs + 100);
  // A sweep lists the index's working tasks, and nothing else in a create does.
  const sweeps = vi.spyOn(TaskIndex.prototype, "working");
  onTestFinished(() => sweeps.mockRestore());
  await list.create({ subject: "After a pause" });
  expect(sweeps).not.toHaveBeenCalled();
});
