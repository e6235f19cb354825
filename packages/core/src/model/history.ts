import type { TaskId } from "./ids.js";
import type { StoredTask } from "./task.js";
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

/** A field's old and new value or, for a list of ids, what came and went. */
export interface FieldChange {
  from?: unknown;
  to?: unknown;
  added?: TaskId[];
  removed?: TaskId[];
}

/** What a purge leaves of an entry: that something happened, and none of its text. */
export function withoutContent({ taskId, at, agent, action }: HistoryEntry): HistoryEntry {
  return { taskId, at, agent, action };
}

const valueFields = [
  "subject",
  "description",
  "activeForm",
  "owner",
  "status",
  "priority",
  "labels",
  "metadata",
  "result",
  "hold",
  "parent",
] as const;

export function changesBetween(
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
