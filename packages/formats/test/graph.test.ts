import fc from "fast-check";
import { expect, test } from "vitest";
import { drawGraph, longestChain, measureGraph } from "../src/index.js";
import { emptyList, imported } from "./lists.js";

const tasksOf = async (plan) => (await (await imported(plan)).list.list()).tasks;
const diamond = `
- [x] Design
- [>] API (after: Design; owner: bob)
- [ ] UI (after: Design)
- [ ] Ship (after: API, UI)
- [ ] Tidy up
`;

test("the terminal drawing has lanes, stages, owners and the chain", async () => {
  expect(drawGraph(await tasksOf(diamond))).toBe(`✓   #1 Design
├─● #2 ★ API (bob)
○ │ #3 UI
◌─╯ #4 ★ Ship [after #2, #3]

○ #5 Tidy up

○ ready  ◌ blocked  ● in progress  ✓ completed
★ longest remaining chain, 2 tasks: #2 → #4
`);
});

test("subtasks hang below their parent", async () => {
  const drawing = drawGraph(
    await tasksOf("- [ ] Epic\n  - [x] A\n  - [x] B (after: A)\n  - [x] C"),
  );
  expect(drawing.split("\n").slice(0, 4)).toEqual([
    "○   #1 Epic",
    "├─✓ #2 A [part of #1]",
    "│ ✓ #3 B [part of #1]",
    "✓   #4 C [part of #1]",
  ]);
});

test("Mermaid and DOT have every edge, and mark the chain", async () => {
  const tasks = await tasksOf(diamond);
  const mermaid = drawGraph(tasks, { format: "mermaid" });
  const dot = drawGraph(tasks, { format: "dot" });

  expect(mermaid.match(/t\d \S+> t\d/g)).toEqual([
    "t1 --> t2",
    "t1 --> t3",
    "t2 ==> t4",
    "t3 --> t4",
  ]);
  expect(mermaid).toContain('t2["#35;2 API<br>in progress · bob ★"]:::in_progress');
  expect(dot.match(/t\d -> t\d/g)).toHaveLength(4);
  expect(dot.match(/t\d -> t\d(?=.*penwidth)/g)).toEqual(["t2 -> t4"]);
  expect(dot).toContain('label="#2 API\\nin progress · bob ★"');
});

test("the chain leaves out finished work, and runs through subtasks and their parent's blockers", async () => {
  const tasks = await tasksOf(`
- [x] Old 1
- [x] Old 2 (after: Old 1)
- [x] Old 3 (after: Old 2)
- [x] Old 4 (after: Old 3)
- [ ] Late (after: Old 4)
- [ ] Epic (after: Design)
  - [ ] Part
- [ ] Design
`);
  expect(longestChain(tasks).map((task) => task.subject)).toEqual(["Design", "Part", "Epic"]);
});

test("a subject stays text in each format", async () => {
  const list = await emptyList();
  await list.create({ subject: 'a"] --> b\n<img> `$$x` &lt; \u001b[2J \\' });
  const { tasks } = await list.list();

  expect(drawGraph(tasks).split("\n")[0]).toBe('○ #1 a"] --> b <img> `$$x` &lt; \\u001b[2J \\');
  expect(drawGraph(tasks, { format: "mermaid" })).toMatch(
    /^ {2}t1\["[\w #;-]+<br>ready"\]:::ready$/m,
  );
  expect(drawGraph(tasks, { format: "dot" })).toContain(
    'label="#1 a\\"] --> b <img> `$$x` &amp;lt; \\\\u001b[2J \\\\\\nready"',
  );
});

test("a subject cannot set a Mermaid diagram's direction", async () => {
  expect(drawGraph(await tasksOf("- [ ] Try direction LR"), { format: "mermaid" })).toContain(
    "direction#32;LR",
  );
});

const bare = (count, blockersOf) =>
  Array.from({ length: count }, (_, at) => ({
    id: `${at + 1}`,
    subject: "Step",
    status: "pending",
    stage: "blocked",
    subtasks: [],
    blockedBy: blockersOf(at + 1).map(String),
    openBlockers: blockersOf(at + 1).map(String),
  }));

test("a very long chain and a cycle from another program are both drawn", () => {
  expect(drawGraph(bare(20_000, (id) => [id + 1]))).toContain("chain, 20000 tasks");
  expect(drawGraph(bare(3, (id) => [(id % 3) + 1])).match(/Step/g)).toHaveLength(3);
});

test("a graph too wide for lanes still names what each task waits for", () => {
  const lines = drawGraph(
    bare(41, (id) => (id === 41 ? [...Array(41).keys()].slice(1) : [])),
  ).split("\n");
  expect(lines[40]).toBe("◌ #41 ★ Step [after #1, #2, #3, #4, #5, … 33 more, #39, #40]");
});

test("a graph that is not stored yet has the shape that the list then gives it", async () => {
  const reference = fc.option(fc.nat(59), { nil: undefined });
  const entries = fc.record({
    status: fc.constantFrom("pending", "pending", "pending", "in_progress", "completed"),
    hold: fc.constantFrom(undefined, undefined, undefined, undefined, "Later"),
    owner: fc.constantFrom(undefined, undefined, undefined, undefined, "bo"),
    parent: reference,
    blocker: reference,
  });
  // Parents are among the first 20, and blockers among the last 20, so there are no cycles.
  const planned = fc
    .sample(entries, { seed: 3, numRuns: 80 })
    .map(({ parent, blocker, ...task }, key) => ({
      ...task,
      key,
      subject: "Task",
      parent: key < 60 && parent < Math.min(key, 20) ? parent : undefined,
      blockedBy: blocker < 20 && 60 + blocker > key ? [60 + blocker] : [],
    }));
  const list = await emptyList();
  await list.import(planned);
  const { tasks } = await list.list();
  const ready = tasks.filter(({ stage }) => stage === "ready").length;

  expect(ready).toBeGreaterThan(5);
  expect(measureGraph(planned)).toEqual({
    tasks: 80,
    ready,
    longestChain: longestChain(tasks).length,
  });
});
