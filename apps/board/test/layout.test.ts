import fc from "fast-check";
import { expect, test } from "vitest";
import { nodeSize } from "../src/page/graph/drawing.js";
import { layOut } from "../src/page/graph/layout.js";
import { buildAdjacency, buildSubgraph, findNearest } from "../src/page/graph/subgraph.js";
import type { Card } from "../src/protocol.js";

function buildGraph(count: number, getBlockers: (id: number) => number[]) {
  const cards = new Map<string, Card>();
  for (let id = 1; id <= count; id++) {
    const blockedBy = [...new Set(getBlockers(id))].map(String);
    cards.set(`${id}`, { id: `${id}`, subject: "", stage: "ready", priority: 2, blockedBy });
  }
  return { ids: new Set(cards.keys()), adjacency: buildAdjacency(cards) };
}

test("any graph, even with the loops that another program can write, is drawn with no overlap", () => {
  const blockers = fc.array(fc.array(fc.integer({ min: 1, max: 14 }), { maxLength: 2 }), {
    minLength: 1,
    maxLength: 14,
    size: "max",
  });
  const property = fc.property(blockers, (lists) => {
    const { ids, adjacency } = buildGraph(lists.length, (id) => lists[id - 1] ?? []);
    const { nodes, edges } = layOut(buildSubgraph(ids, adjacency, () => 1));
    expect(new Set(nodes.map(({ id }) => id))).toEqual(ids);
    for (const a of nodes) {
      const overlapping = nodes.filter(
        (b) => Math.abs(a.x - b.x) < nodeSize.width && Math.abs(a.y - b.y) < nodeSize.height,
      );
      expect(overlapping).toEqual([a]);
    }
    for (const { x, y } of edges.flatMap(({ points }) => points)) expect(x + y).not.toBeNaN();
  });
  fc.assert(property, { seed: 7, numRuns: 60 });
});

test("a long chain snakes down the page", () => {
  const { ids, adjacency } = buildGraph(30, (id) => [id - 1]);
  const { width, height, edges } = layOut(buildSubgraph(ids, adjacency, () => 1));
  expect(width / height).toBeLessThan(3);
  expect(edges).toHaveLength(29);
});

test("of a task that blocks 5,000, a few are drawn and the rest are counted", () => {
  const { adjacency } = buildGraph(5001, (id) => (id > 1 ? [1] : []));
  const { edges, hidden } = buildSubgraph(
    findNearest(24, [["1", 0]], adjacency, () => 1),
    adjacency,
    () => 1,
  );
  expect(edges).toHaveLength(6);
  expect(hidden.get("1")).toEqual({ before: 0, after: 4994 });
});

test("in a dense graph, every edge that is left out is counted", () => {
  const { ids, adjacency } = buildGraph(60, (id) =>
    Array.from({ length: id - 1 }, (_, at) => at + 1),
  );
  const { edges, hidden } = buildSubgraph(ids, adjacency, () => 1);
  const leftOut = [...hidden.values()].reduce((sum, { before }) => sum + before, 0);
  expect(edges.length).toBeLessThanOrEqual(240);
  expect(edges.length + leftOut).toBe((60 * 59) / 2);
});
