import type { Statement } from "./database.js";

export type Kind = "read" | "task" | "list";

/** How often an operation may lose a race before it locks the list, and so cannot lose. */
const mostRaces: Record<Kind, number> = { read: 2, task: 6, list: 3 };

/** The lock, if any, under which an operation runs once it has lost so many races. */
export function lockAfter(races: number, kind: Kind, list: string): Statement | undefined {
  if (races < mostRaces[kind]) {
    // An exclusive change mostly loses to its like, and can keep those out while claims go on.
    if (kind !== "list" || races === 0) return undefined;
    return (sql) => sql`select pg_advisory_xact_lock(tasks.turn_of(${list}))`;
  }
  if (kind === "read") {
    return (sql) => sql`select pg_advisory_xact_lock_shared(tasks.lock_of(${list}))`;
  }
  return (sql) => sql`
    select pg_advisory_xact_lock(tasks.turn_of(${list})), pg_advisory_xact_lock(tasks.lock_of(${list}))`;
}
