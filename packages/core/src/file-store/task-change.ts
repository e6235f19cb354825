import { existsSync } from "node:fs";
import type { TaskId } from "../model/ids.js";
import type { StoredTask } from "../model/task.js";
import { findChangedFields } from "../model/values.js";
import type { Layout } from "./layout.js";

/** One task's part in a commit: created, deleted, or changed from `before` to `after`. */
export interface TaskChange {
  id: TaskId;
  before?: StoredTask;
  after?: StoredTask;
}

export function isMove({ before, after }: TaskChange): boolean {
  return after !== undefined && Boolean(before?.archived) !== Boolean(after.archived);
}

export function changesStatusOrOwner({ before, after }: TaskChange): boolean {
  if (!before || !after) return false;
  return before.status !== after.status || before.owner !== after.owner;
}

export function touchesArchive({ before, after }: TaskChange): boolean {
  return Boolean(before?.archived || after?.archived);
}

/** Whether the task's file only needs to be renamed into the archive. */
export function isPlainArchiving({ before, after }: TaskChange): boolean {
  if (!before || !after?.archived) return false;
  return findChangedFields(before, after).join() === "archived";
}

/** Returns a function that tells whether a task will be in the archive after the changes. */
export function predictArchived(layout: Layout, changes: TaskChange[]): (id: TaskId) => boolean {
  const changed = new Map(changes.map(({ id, after }) => [id, Boolean(after?.archived)]));
  let hasArchive: boolean | undefined;
  return (id) => {
    hasArchive ??= existsSync(layout.archive);
    return (
      changed.get(id) ??
      (hasArchive && existsSync(layout.task(id, true)) && !existsSync(layout.task(id)))
    );
  };
}
