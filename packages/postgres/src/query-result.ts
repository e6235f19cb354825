import type { TaskRow } from "./task-rows.js";
import { monotonicMs } from "./time.js";

/** What every result from the database says of the list as a whole. */
export interface ListState {
  /** How many exclusive commits there have been. */
  revision: string;
  /** The database's time, minus our monotonic clock when the result arrived. */
  clockOffset: number;
  goneHolders: string[];
}

export interface QueryResult {
  state: ListState;
  rows: TaskRow[];
}

/** Parses rows of the SQL type `tasks.answer`. */
export function parseResult(all: readonly object[]): QueryResult {
  const rows = all as readonly TaskRow[];
  const { version, body } = rows.find(({ id }) => id === null) as TaskRow;
  const [now, ...goneHolders] = body.split("\n");
  return {
    state: { revision: version, clockOffset: Number(now) - monotonicMs(), goneHolders },
    rows: rows.filter(({ id }) => id !== null),
  };
}
