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

/** A task is fetched together with its linked tasks, unless it has more than this. */
const maxNeighbours = 32;

const noOtherTasks = { get: (): undefined => undefined };

/** Escapes text for a text column, which cannot hold NUL or lone surrogates. */
export function escapeText(text: string): string {
  return JSON.stringify(text);
}

export function parseRow({ id, body }: TaskRow): Entry {
  try {
    const task = JSON.parse(body);
    const lists = [task.blocks, task.blockedBy, task.subtasks, task.labels, task.notes];
    if (task.id === id && lists.every(Array.isArray)) return task;
  } catch {
    // Reported below, like a body of the wrong shape.
  }
  return { id, unreadable: `Task #${id} cannot be read: its row in tasks.tasks holds no task.` };
}

/** The process whose exit would abandon the task or roll it back. */
export function getHolder(task: StoredTask): string | undefined {
  return task.provisional?.holder ?? (isOpen(task) ? task.claim?.holder : undefined);
}

/** The row for a task that replaces `version`. */
export function toColumns(task: StoredTask, version: string): Record<string, unknown> {
  const isUnfinished = isOpen(task) && !task.archived && !isInternal(task);
  const neighbours = referencesOf(task).concat(task.blocks);
  return {
    id: task.id,
    version,
    body: JSON.stringify(task),
    archived: Boolean(task.archived),
    open: isOpen(task),
    on_hold: Boolean(task.hold),
    pending: task.status === "pending",
    workable: isWorkable(task, noOtherTasks),
    priority: task.priority,
    labels: task.labels.map(toLabelKey),
    neighbours: neighbours.length > maxNeighbours ? [] : neighbours,
    owner: isUnfinished ? (task.owner === undefined ? "" : escapeText(task.owner)) : undefined,
    holder: getHolder(task),
    lease_end: isUnfinished ? task.claim?.expiresAt?.replace(/^\+/, "") : undefined,
  };
}

/** Shortened to fit an index. The rules check the full label afterwards. */
export function toLabelKey(label: string): string {
  return escapeText(label.slice(0, 200));
}

export interface LinkRow {
  id: TaskId;
  kind: "blocker" | "subtask" | "parent";
  other: TaskId;
}

export function toLinkRows({ id, blockedBy, subtasks, parent }: StoredTask): LinkRow[] {
  return [
    ...blockedBy.map((other): LinkRow => ({ id, kind: "blocker", other })),
    ...subtasks.map((other): LinkRow => ({ id, kind: "subtask", other })),
    ...(parent === undefined ? [] : [{ id, kind: "parent", other: parent } as const]),
  ];
}
