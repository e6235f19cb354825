import { expect, test } from "vitest";
import { printable, singleLine } from "../src/index.js";
import { findCycles } from "../src/rules/cycles.js";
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

test("a working list stops at 100,000 tasks", async () => {
  const { list } = await scratchList();
  await list.create({ subject: "One" });
  await expect(list.plan(Array(100_000).fill({ subject: "x" }))).rejects.toMatchObject({
    code: "limit_exceeded",
    message: expect.stringContaining("100,000"),
  });
});

test("printed text cannot move a cursor, reorder a line or start another", () => {
  const text = "a\u001b[2J\u009b\u202eb\r\nc\u2028d\te";
  expect(printable(text)).toBe("a\\u001b[2J\\u009b\\u202eb\nc\nd\te");
  expect(singleLine(text)).toBe("a\\u001b[2J\\u009b\\u202eb c d e");
});
