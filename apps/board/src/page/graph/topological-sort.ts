import type { Adjacency } from "./subgraph.js";

/** Kahn's algorithm: tasks with no blockers, then those blocked only by them, and so on. */
export function sortTopologically(ids: string[], { incoming, outgoing }: Adjacency): string[] {
  const remaining = new Map(ids.map((id) => [id, incoming.get(id)?.length ?? 0]));
  // Iterating over a set also visits the items that are added during the loop.
  const sorted = new Set(ids.filter((id) => remaining.get(id) === 0));
  for (const id of sorted) {
    for (const { to } of outgoing.get(id) ?? []) {
      remaining.set(to, (remaining.get(to) ?? 0) - 1);
      if (remaining.get(to) === 0) sorted.add(to);
    }
  }
  // Tasks in a cycle, which another program can write, come last.
  return [...new Set([...sorted, ...ids])];
}
