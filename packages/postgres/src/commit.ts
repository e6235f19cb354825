import { randomInt } from "node:crypto";
import type { TaskId } from "@tasks/core";
import { type Commit, isOpen, isReadable, type StoredTask } from "@tasks/core/store";
import type { Line } from "./database.js";
import type { Holder } from "./holder.js";
import type { Reader } from "./reader.js";
import { holderOf, type TaskRow } from "./task-rows.js";

/**
 * A commit that is ready to send. It may be sent any number of times: the first to arrive changes
 * the versions that the rest depend on, and the rest are refused.
 */
export interface PreparedCommit {
  /** What it writes, if that is one task which this store holds. */
  ownRow?: TaskRow;
  /** False when the list has changed since it was read. */
  send(line: Line): Promise<boolean>;
  /** Whether an earlier sending was made. Ask once a later one has been refused. */
  wasMade(line: Line): Promise<boolean>;
}

export interface Preparation {
  list: string;
  holder: Holder;
  commit: Commit;
  reader: Reader;
}

export function randomToken(): string {
  return String(randomInt(1, 2 ** 48));
}

export async function isInHistory(
  { run }: Line,
  list: string,
  id: TaskId | null,
  version: string,
): Promise<boolean> {
  const rows = await run(
    (sql) => sql`
      select from tasks.history where id = ${id} and list = ${list} and version = ${version} limit 1`,
  );
  return rows.length > 0;
}

/** The holders that the tasks name. Each must have a row, and our own must not have lapsed. */
export function holdersOf(
  tasks: StoredTask[],
  { name }: Holder,
): { own: string | null; others: string[] | null } {
  const names = new Set(tasks.flatMap((task) => holderOf(task) ?? []));
  const own = names.delete(name) ? name : null;
  return { own, others: names.size > 0 ? [...names] : null };
}

export function changesWhatItHoldsBack(task: StoredTask, reader: Reader): boolean {
  const before = reader.entryOf(task.id);
  return !isReadable(before) || isOpen(before) !== isOpen(task) || !before.hold !== !task.hold;
}

/** Whether the task may be in a label's queue, before the commit or after it. */
export function hasLabels(id: TaskId, after: StoredTask | undefined, reader: Reader): boolean {
  if (after?.labels.length) return true;
  const before = reader.entryOf(id);
  return isReadable(before) ? before.labels.length > 0 : before !== undefined;
}
