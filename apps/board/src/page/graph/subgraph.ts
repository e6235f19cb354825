// Chooses the part of a large graph to draw.
import type { Card } from "../../protocol.js";

/** From a blocker to the task it blocks, directly or through a parent, or from a subtask up. */
export interface Edge {
  from: string;
  to: string;
  kind: "blocker" | "inherited" | "subtask";
}

export interface Adjacency {
  incoming: Map<string, Edge[]>;
  outgoing: Map<string, Edge[]>;
}

export interface Subgraph {
  ids: string[];
  edges: Edge[];
  /** For each task, how many of its incoming and outgoing edges are not drawn. */
  hidden: Map<string, { before: number; after: number }>;
}

/** More nodes than this are neither readable nor quick to lay out. */
export const maxNodes = 100;
const maxEdges = 240;

export function buildAdjacency(cards: ReadonlyMap<string, Card>): Adjacency {
  const adjacency: Adjacency = { incoming: new Map(), outgoing: new Map() };
  function add(from: string, to: string, kind: Edge["kind"]): void {
    if (!cards.has(from) || !cards.has(to)) return;
    const edge = { from, to, kind };
    adjacency.incoming.get(to)?.push(edge) ?? adjacency.incoming.set(to, [edge]);
    adjacency.outgoing.get(from)?.push(edge) ?? adjacency.outgoing.set(from, [edge]);
  }
  for (const { id, blockedBy = [], inheritedBlockers = [], parent } of cards.values()) {
    for (const blocker of blockedBy) add(blocker, id, "blocker");
    for (const blocker of inheritedBlockers) add(blocker, id, "inherited");
    if (parent) add(id, parent, "subtask");
  }
  return adjacency;
}

/** The tasks one edge away, cheapest first, and at most `limit` on each side. */
export function findNeighbours(
  id: string,
  { incoming, outgoing }: Adjacency,
  limit: number,
  getCost: (id: string) => number,
): string[] {
  const byCost = (a: string, b: string): number => getCost(a) - getCost(b);
  const sides = [incoming.get(id)?.map(({ from }) => from), outgoing.get(id)?.map(({ to }) => to)];
  return sides.flatMap((side = []) => side.sort(byCost).slice(0, limit)).sort(byCost);
}

export type Candidate = [id: string, distance: number];

/**
 * Finds the `count` tasks nearest to the seeds, as in Dijkstra's algorithm. Going against an edge
 * costs one more, since upcoming work matters more than past work. A task adds at most `count / 4`
 * neighbours on each side, so that one with thousands cannot fill the drawing.
 */
export function findNearest(
  count: number,
  seeds: Candidate[],
  { incoming, outgoing }: Adjacency,
  getCost: (id: string) => number,
): Set<string> {
  const chosen = new Set<string>();
  const sortUnchosen = (candidates: Candidate[]): Candidate[] =>
    candidates.filter(([id]) => !chosen.has(id)).sort((a, b) => a[1] - b[1]);
  let frontier = sortUnchosen(seeds);
  for (let next = frontier[0]; next && chosen.size < count; next = frontier[0]) {
    const [id, distance] = next;
    chosen.add(id);
    const after = outgoing.get(id)?.map(({ to }): Candidate => [to, distance + getCost(to)]);
    const before = incoming
      .get(id)
      ?.map(({ from }): Candidate => [from, distance + getCost(from) + 1]);
    const neighbours = [after, before].flatMap((side = []) =>
      sortUnchosen(side).slice(0, count / 4),
    );
    frontier = sortUnchosen([...frontier, ...neighbours]);
  }
  return chosen;
}

/**
 * The edges among some tasks. Past `maxEdges`, the cheapest are kept. Among equals, the tasks take
 * turns to keep one, from their newest blocker back.
 */
export function buildSubgraph(
  chosen: ReadonlySet<string>,
  adjacency: Adjacency,
  getCost: (edge: Edge) => number,
): Subgraph {
  const ids = [...chosen].sort((a, b) => Number(a) - Number(b));
  const candidates = ids.flatMap((id) =>
    (adjacency.incoming.get(id) ?? [])
      .filter(({ from }) => chosen.has(from))
      .sort((a, b) => Number(a.from) - Number(b.from))
      .map((edge, index, all) => ({ edge, cost: getCost(edge), turn: all.length - index })),
  );
  const kept = candidates.toSorted((a, b) => a.cost - b.cost || a.turn - b.turn).slice(0, maxEdges);
  const drawn = new Set(kept.map(({ edge }) => edge));
  // In their first order, so that a change of cost alone causes no new layout.
  const edges = candidates.map(({ edge }) => edge).filter((edge) => drawn.has(edge));
  const countHidden = (all: Edge[] = []): number => all.filter((edge) => !drawn.has(edge)).length;
  const hidden = new Map(
    ids.map((id) => [
      id,
      {
        before: countHidden(adjacency.incoming.get(id)),
        after: countHidden(adjacency.outgoing.get(id)),
      },
    ]),
  );
  return { ids, edges, hidden };
}
