import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { scratchFolder } from "@tasks/test-support/scratch";
import { expect, onTestFinished, test, vi } from "vitest";
import { clip, printable, singleLine } from "../src/index.js";
import { findCycles } from "../src/rules/cycles.js";
import { findBlockedAncestor, memoizeGraph } from "../src/rules/readiness.js";
import { interceptedStore, scratchList, withMethods } from "./support/programs.js";

/** A list, and the ids of the tasks that its operations have read. */
async function listCountingReads() {
  const reads = new Set();
  const store = interceptedStore(scratchFolder(), (operation, reader) => {
    const get = (ids) => {
      for (const id of ids) reads.add(id);
      return reader.get(ids);
    };
    return operation(withMethods(reader, { get }));
  });
  return { ...(await scratchList({ store })), reads };
}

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
  const graph = memoizeGraph({ get });
  const holders = tasks.toReversed().map((task) => findBlockedAncestor(task, graph)?.id);
  expect(holders).toEqual([...Array(size - 501).fill("500"), ...Array(501).fill(undefined)]);
  expect(get.mock.calls.length).toBeLessThan(3 * size);
});

test("in a loop of parents, a task on hold holds back the others and not itself", () => {
  const tasks = [{ parent: "1", hold: "Wait" }, { parent: "2" }, { parent: "0" }].map(
    (task, id) => ({ ...task, id: String(id), blockedBy: [] }),
  );
  const graph = memoizeGraph({ get: (id) => tasks[id] });
  const holders = [0, 1, 2, 0].map((id) => findBlockedAncestor(tasks[id], graph)?.id);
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
    const { list, reads } = await listCountingReads();
    const keys = Array.from({ length: 40 }, (_, at) => `part ${at}`);
    await list.plan([
      { key: "whole", subject: "Whole", blockedBy: kind === "blockers" ? keys : [] },
      ...keys.map((key) => ({ key, subject: key, parent: kind === "subtasks" ? "whole" : "" })),
    ]);
    reads.clear();
    expect((await list.complete(2)).unblocked).toEqual([]);
    expect(reads.size).toBeLessThan(10);

    for (let id = 41; id > 3; id--) expect((await list.complete(id)).unblocked).toEqual([]);
    expect((await list.complete(3)).unblocked).toEqual(["1"]);
  },
);

test("a new subtask or dependent of a task with many subtasks reads none of them", async () => {
  const { list, reads } = await listCountingReads();
  const parts = Array.from({ length: 40 }, () => ({ subject: "Part", parent: "whole" }));
  await list.plan([{ key: "whole", subject: "Whole" }, ...parts]);
  reads.clear();
  await list.create({ subject: "One more part", parent: 1 });
  await list.create({ subject: "Afterwards", blockedBy: [1] });
  expect(reads).toEqual(new Set(["1"]));
});

test("text is never cut inside a character", () => {
  expect([clip("a😀😀", 3), clip("a😀😀", 4), clip("a😀😀", 5)]).toEqual(["a…", "a😀…", "a😀😀"]);
});

test("printed text cannot move a cursor, reorder a line or start another", () => {
  const text = "a\u001b[2J\u009b\u202eb\r\nc\u2028d\te";
  expect(printable(text)).toBe("a\\u001b[2J\\u009b\\u202eb\nc\nd\te");
  expect(singleLine(text)).toBe("a\\u001b[2J\\u009b\\u202eb c d e");
});

test("a long-lived process compares file times between calls, not during them", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "Date"] });
  onTestFinished(() => void vi.useRealTimers());
  const { list } = await scratchList();
  await list.import(Array(50).fill({ subject: "Task" }));
  await list.list();
  await vi.advanceTimersByTimeAsync(20_000);
  const stats = vi.spyOn(fs, "statSync");
  syncBuiltinESMExports();
  onTestFinished(() => syncBuiltinESMExports(stats.mockRestore()));
  const countTaskStats = () => stats.mock.calls.filter(([file]) => /\d\.json$/.test(file)).length;
  await list.ready();
  expect(countTaskStats()).toBe(0);
  await vi.advanceTimersByTimeAsync(5000);
  expect(countTaskStats()).toBeGreaterThanOrEqual(50);
});
