import type { Links } from "./neighbourhood.js";

/** The tasks that wait for nothing, then those that wait only for them, and so on. */
export function inWaves(ids: string[], { into, outOf }: Links): string[] {
  const waits = new Map(ids.map((id) => [id, into.get(id)?.length ?? 0]));
  // A set visits what is added to it in the loop.
  const placed = new Set(ids.filter((id) => waits.get(id) === 0));
  for (const id of placed) {
    for (const { to } of outOf.get(id) ?? []) {
      waits.set(to, (waits.get(to) ?? 0) - 1);
      if (waits.get(to) === 0) placed.add(to);
    }
  }
  // Tasks in a cycle, which another program can write, come last.
  return [...new Set([...placed, ...ids])];
}
