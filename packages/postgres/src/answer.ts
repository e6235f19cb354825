import type { TaskRow } from "./task-rows.js";

/** What every answer from the database says of the list as a whole. */
export interface ListState {
  /** How many exclusive commits there have been. */
  revision: string;
  /** The database's time, less `performance.now()` when it was told. */
  clockOffset: number;
  goneHolders: string[];
}

export interface Answer {
  state: ListState;
  rows: TaskRow[];
}

/** Takes apart the rows of the SQL type `tasks.answer`. */
export function answerOf(all: readonly object[]): Answer {
  const rows = all as readonly TaskRow[];
  const { version, body } = rows.find(({ id }) => id === null) as TaskRow;
  const [now, ...goneHolders] = body.split("\n");
  return {
    state: { revision: version, clockOffset: Number(now) - performance.now(), goneHolders },
    rows: rows.filter(({ id }) => id !== null),
  };
}
