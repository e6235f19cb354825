import * as z from "zod/mini";
import * as field from "./fields.js";
import { type HistoryEntry, historyActions } from "./history.js";
import { type StoredTask, storedTaskSchema } from "./task.js";
import { pickCopies } from "./values.js";

/** A whole list, as plain JSON. Claims are left out, because they depend on running processes. */
export interface Backup {
  highestId: number;
  tasks: StoredTask[];
  history: HistoryEntry[];
}

/** Receives a backup one record at a time: the tasks by id, and then the history. */
export interface BackupWriter {
  /** Discards the tasks so far. It is called again if the list changes while they are read. */
  reset(): void;
  addTask(task: StoredTask): void;
  addHistory(entry: HistoryEntry): void;
}

const { claim, provisional, guard, ...backupFields } = storedTaskSchema.shape;

export function parseBackup(backup: unknown): Backup {
  const task = z
    .object(backupFields)
    .check(
      z.refine(
        ({ metadata = {} }) => !("_tasks" in metadata),
        "may not use the reserved metadata key _tasks",
      ),
    );
  const entry = z.looseObject({
    taskId: field.taskId,
    at: field.time,
    agent: field.text,
    action: z.enum(historyActions, "must be a known action"),
  });
  const highestId = field.count.check(z.lt(1e15, "is too large"));
  const [tasks, history] = [field.listOf(task), field.listOf(entry)];
  return field.parse(z.object({ highestId, tasks, history }), backup, "backup");
}

/** The fields keep one order, so that equal lists give equal text. */
export function toBackupTask(task: StoredTask): StoredTask {
  return pickCopies(task, Object.keys(backupFields) as (keyof StoredTask)[]);
}
