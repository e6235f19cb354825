import * as z from "zod/mini";
import * as field from "./fields.js";
import { type HistoryEntry, historyActions } from "./history.js";
import { note, progressFields } from "./inputs.js";
import type { StoredTask } from "./task.js";
import { copyOf } from "./values.js";

/** All of a list, as plain JSON. Claims are left out, since they rest on living processes. */
export interface Backup {
  highestId: number;
  tasks: StoredTask[];
  history: HistoryEntry[];
}

// Built on first use, since most commands need neither schema.
function taskSchema(): z.ZodMiniObject & z.ZodMiniType<StoredTask> {
  const optional = z.optional;
  const ids = field.listOf(field.taskId);
  const text = optional(field.text);
  // Looser than for a new task: a backup must take back whatever another program has written.
  return z.object({
    id: field.taskId,
    subject: field.text,
    description: field.text,
    activeForm: text,
    owner: text,
    status: field.status,
    blocks: ids,
    blockedBy: ids,
    metadata: optional(field.metadata),
    priority: field.priority,
    labels: field.listOf(field.text),
    notes: field.listOf(note),
    hold: text,
    holdKind: optional(field.holdKind),
    askedBy: text,
    job: optional(field.job),
    parent: optional(field.taskId),
    subtasks: ids,
    attempts: optional(
      field.listOf(
        z.object({
          run: field.text,
          machine: field.text,
          at: field.time,
          attempt: optional(field.count),
          step: text,
        }),
      ),
    ),
    ...progressFields,
    unknownFields: optional(z.custom<Record<string, unknown>>(field.isPlainObject)),
  });
}

export function parseBackup(backup: unknown): Backup {
  const entry = z.looseObject({
    taskId: field.taskId,
    at: field.time,
    agent: field.text,
    action: z.enum(historyActions, "must be a known action"),
  });
  const highestId = field.count.check(z.lt(1e15, "is too large"));
  const [tasks, history] = [field.listOf(taskSchema()), field.listOf(entry)];
  return field.parse(z.object({ highestId, tasks, history }), backup, "backup");
}

/** Copies of the tasks as a backup has them. The fields keep one order, so equal lists give equal text. */
export function forBackup(tasks: StoredTask[]): StoredTask[] {
  const fields = Object.keys(taskSchema().shape) as (keyof StoredTask)[];
  return tasks.map((task) => {
    const copy: Record<string, unknown> = {};
    for (const name of fields) if (task[name] !== undefined) copy[name] = copyOf(task[name]);
    return copy as unknown as StoredTask;
  });
}
