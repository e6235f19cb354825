import type { TaskId } from "@tasks/core";
import {
  type Entry,
  isInternal,
  isOpen,
  isWorkable,
  referencesOf,
  type StoredTask,
} from "@tasks/core/store";

/** A task as the database returns it. */
export interface TaskRow {
  id: TaskId;
  version: string;
  body: string;
  /** The body, once it has been parsed. */
  entry?: Entry;
}

/** The version of a task that does not exist. */
export const noVersion = "0";

/** More than this would be fetched in vain too often. */
const mostNeighbours = 32;

const noOtherTasks = { get: (): undefined => undefined };

/** Any text in a form that a text column takes, NUL and lone surrogates included. */
export function keyOf(text: string): string {
  return JSON.stringify(text);
}

export function entryOf({ id, body }: TaskRow): Entry {
  try {
    const task = JSON.parse(body);
    const lists = [task.blocks, task.blockedBy, task.subtasks, task.labels, task.notes];
    if (task.id === id && lists.every(Array.isArray)) return task;
  } catch {
    // Reported below, like a body of the wrong shape.
  }
  return { id, unreadable: `Task #${id} cannot be read: its row in tasks.tasks holds no task.` };
}

/** The holder whose end would change the task. */
export function holderOf(task: StoredTask): string | undefined {
  return task.provisional?.holder ?? (isOpen(task) ? task.claim?.holder : undefined);
}

/** The columns beside the body, for a task that replaces `version`. */
export function columnsOf(task: StoredTask, version: string): Record<string, unknown> {
  const isUnfinished = isOpen(task) && !task.archived && !isInternal(task);
  const neighbours = referencesOf(task).concat(task.blocks);
  return {
    id: task.id,
    version,
    subject: keyOf(task.subject),
    archived: Boolean(task.archived),
    open: isOpen(task),
    on_hold: Boolean(task.hold),
    pending: task.status === "pending",
    workable: isWorkable(task, noOtherTasks),
    priority: task.priority,
    labels: task.labels.map(labelKeyOf),
    neighbours: neighbours.length > mostNeighbours ? [] : neighbours,
    owner: isUnfinished ? (task.owner === undefined ? "" : keyOf(task.owner)) : undefined,
    holder: holderOf(task),
    lease_end: isUnfinished ? task.claim?.expiresAt?.replace(/^\+/, "") : undefined,
  };
}

/** Cut to fit an index. Two long labels that share a key are told apart by the list's own check. */
export function labelKeyOf(label: string): string {
  return keyOf(label.slice(0, 200));
}

export interface LinkRow {
  id: TaskId;
  kind: "blocker" | "subtask" | "parent";
  other: TaskId;
}

export function linksOf({ id, blockedBy, subtasks, parent }: StoredTask): LinkRow[] {
  return [
    ...blockedBy.map((other): LinkRow => ({ id, kind: "blocker", other })),
    ...subtasks.map((other): LinkRow => ({ id, kind: "subtask", other })),
    ...(parent === undefined ? [] : [{ id, kind: "parent", other: parent } as const]),
  ];
}
