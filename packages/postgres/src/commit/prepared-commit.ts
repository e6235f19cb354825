import type { TaskId } from "@tasks/core";
import { type Commit, isOpen, isReadable, type StoredTask } from "@tasks/core/store";
import type { Queryable } from "../connection/database.js";
import type { Heartbeat } from "../heartbeat.js";
import type { Reader } from "../reader.js";
import { getHolder } from "../task-rows.js";

/**
 * A commit that is ready to send. Sending is idempotent: the first copy to arrive changes the
 * versions that the others depend on, so the others are refused.
 */
export interface PreparedCommit {
  /** Returns false if the list has changed since it was read. */
  send(connection: Queryable): Promise<boolean>;
  /** Whether an earlier copy was committed. Ask only after a later copy has been refused. */
  wasCommitted(connection: Queryable): Promise<boolean>;
}

export interface CommitContext {
  list: string;
  heartbeat: Heartbeat;
  commit: Commit;
  reader: Reader;
}

export async function isInHistory(
  { run }: Queryable,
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

/** The holders that the tasks name. Each must have a row, and our own must not have expired. */
export function collectHolders(
  tasks: StoredTask[],
  { holder: name }: Heartbeat,
): { own: string | null; others: string[] | null } {
  const names = new Set(tasks.flatMap((task) => getHolder(task) ?? []));
  const own = names.delete(name) ? name : null;
  return { own, others: names.size > 0 ? [...names] : null };
}

export function affectsOtherTasks(task: StoredTask, reader: Reader): boolean {
  const before = reader.getEntry(task.id);
  return !isReadable(before) || isOpen(before) !== isOpen(task) || !before.hold !== !task.hold;
}

/** Whether the task may be in a label's queue, before the commit or after it. */
export function hasLabels(id: TaskId, after: StoredTask | undefined, reader: Reader): boolean {
  if (after?.labels.length) return true;
  const before = reader.getEntry(id);
  return isReadable(before) ? before.labels.length > 0 : before !== undefined;
}
