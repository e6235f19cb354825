import type { TaskId } from "./ids.js";
import { type StoredTask, taskFieldNames } from "./task.js";
import { isEqual } from "./values.js";

export const historyActions = [
  "created",
  "updated",
  "claimed",
  "completed",
  "released",
  "noted",
  "deleted",
  "archived",
  "restored",
  "imported",
  "repaired",
  "rolled_back",
] as const;
export type HistoryAction = (typeof historyActions)[number];

/** One change to one task: when, who, what. */
export interface HistoryEntry {
  taskId: TaskId;
  at: string;
  agent: string;
  action: HistoryAction;
  subject?: string;
  changes?: Record<string, FieldChange>;
  note?: string;
  /** The last content of a deleted task. */
  task?: StoredTask;
}

/** A field's old and new value or, for a list of ids, the ids added and removed. */
export interface FieldChange {
  from?: unknown;
  to?: unknown;
  added?: TaskId[];
  removed?: TaskId[];
}

/** The tasks whose history a purge rewrites. */
export interface Purge {
  /** Deleted tasks. Their entries lose all text, and their unread messages are deleted. */
  purges: TaskId[];
  /** Tasks that may have quoted a purged task. Their entries lose the result, the hold and the note. */
  resultPurges: TaskId[];
}

/** What a purge leaves of an entry. Its JSON is never longer than the original's. */
export function redactEntry(entry: HistoryEntry, { purges }: Purge): HistoryEntry {
  const { taskId, at, agent, action, changes, task } = entry;
  if (purges.includes(taskId)) return { taskId, at, agent, action };
  return {
    ...entry,
    note: undefined,
    changes: changes && {
      ...changes,
      ...(changes.result && { result: {} }),
      ...(changes.hold && { hold: {} }),
    },
    task: task && {
      ...task,
      result: undefined,
      notes: [],
      hold: undefined,
      verdict: undefined,
      job: undefined,
    },
  };
}

/** These fields are recorded in another form, or follow from those that are recorded. */
const unrecordedFields: (keyof StoredTask)[] = [
  "id",
  "blocks",
  "blockedBy",
  "subtasks",
  "notes",
  "holdKind",
  "askedBy",
  "verdict",
  "runLabels",
  "branch",
  "repository",
  "job",
  "attempts",
  "claim",
  "createdAt",
  "startedAt",
  "completedAt",
  "archived",
];
const valueFields = taskFieldNames.filter((name) => !unrecordedFields.includes(name));

export function diffTasks(
  before: Partial<StoredTask>,
  after: Partial<StoredTask>,
): Record<string, FieldChange> {
  const changes: Record<string, FieldChange> = {};
  for (const field of valueFields) {
    const [from, to] = [before[field], after[field]];
    if (!isEqual(from, to)) changes[field] = { from, to };
  }
  for (const field of ["blocks", "blockedBy"] as const) {
    if (isEqual(before[field], after[field])) continue;
    const [old, current] = [new Set(before[field]), new Set(after[field])];
    const added = [...current].filter((id) => !old.has(id));
    const removed = [...old].filter((id) => !current.has(id));
    if (added.length + removed.length > 0) changes[field] = { added, removed };
  }
  return changes;
}
