import { isUtf8 } from "node:buffer";
import { existsSync, readFileSync } from "node:fs";
import type { TaskId } from "../model/ids.js";
import { defaultPriority, type Entry, type StoredTask } from "../model/task.js";
import { codeOf } from "./disk.js";
import type { Layout } from "./layout.js";
import { decodeTask } from "./task-decoding.js";

/** A task's file as it is on disk, or why it could not be opened. */
export interface TaskFile {
  archived: boolean;
  text?: string;
  fault?: string;
}

// An object, since Node would build one from a bare "utf8" on every call.
const asText = { encoding: "utf8", flag: "r" } as const;

export function readTaskFile(layout: Layout, id: TaskId): TaskFile | undefined {
  return readPlace(layout, id, false) ?? readPlace(layout, id, true);
}

export function hasTaskFile(layout: Layout, id: TaskId): boolean {
  return existsSync(layout.task(id)) || existsSync(layout.task(id, true));
}

function readPlace(layout: Layout, id: TaskId, archived: boolean): TaskFile | undefined {
  const file = layout.task(id, archived);
  try {
    const text = readFileSync(file, asText);
    // Rewriting a file in another encoding would destroy the letters that did not decode.
    const isForeign = text.includes("\ufffd") && !isUtf8(readFileSync(file));
    return isForeign ? { archived, fault: "it is not saved as UTF-8" } : { archived, text };
  } catch (error) {
    if (codeOf(error) === "ENOENT") return undefined;
    if (["EMFILE", "ENFILE", "ENOMEM", "ENOTDIR"].includes(codeOf(error) ?? "")) throw error;
    return { archived, fault: `it cannot be opened (${codeOf(error)})` };
  }
}

export function isSameFile(a: TaskFile | undefined, b: TaskFile | undefined): boolean {
  return a?.archived === b?.archived && a?.text === b?.text;
}

export function entryOf(layout: Layout, id: TaskId, file: TaskFile | undefined): Entry | undefined {
  if (!file) return undefined;
  let fault = file.fault;
  try {
    if (file.text !== undefined) return decodeTask(id, file.text, file.archived);
  } catch (error) {
    const { message } = error as Error;
    fault = error instanceof SyntaxError ? `it is not valid JSON (${message})` : message;
  }
  return {
    id,
    unreadable: `Task #${id} cannot be read from ${layout.task(id, file.archived)}: ${fault}.`,
  };
}

/**
 * Writes a task in Claude Code's layout. That client drops unknown top-level fields and keeps
 * metadata, so our own fields go under `metadata._tasks`. So do archived blockers, because to it
 * a blocker with no file blocks for ever.
 */
export function encodeTask(task: StoredTask, isArchived: (id: TaskId) => boolean): string {
  const { id, subject, description, activeForm, owner, status, blocks } = task;
  const unlessEmpty = <Item>(list: Item[]): Item[] | undefined =>
    list.length > 0 ? list : undefined;
  const archivedBlockers = new Set(task.archived ? [] : task.blockedBy.filter(isArchived));
  const own = {
    ...(task.unknownFields?.metadata as object | undefined),
    priority: task.priority === defaultPriority ? undefined : task.priority,
    labels: unlessEmpty(task.labels),
    notes: unlessEmpty(task.notes),
    result: task.result,
    hold: task.hold,
    holdKind: task.holdKind,
    askedBy: task.askedBy,
    job: task.job,
    gate: task.gate,
    parent: task.parent,
    subtasks: unlessEmpty(task.subtasks),
    archivedBlockers: unlessEmpty([...archivedBlockers]),
    attempts: task.attempts,
    claim: task.claim && { owner, status, ...task.claim },
    createdAt: task.createdAt,
    startedAt: task.startedAt,
    completedAt: task.completedAt,
    provisional: task.provisional,
    guard: task.guard,
  };
  const blockedBy = task.blockedBy.filter((blocker) => !archivedBlockers.has(blocker));
  const metadata = { ...task.metadata, _tasks: own };
  const shared = {
    id,
    subject,
    description,
    activeForm,
    owner,
    status,
    blocks,
    blockedBy,
    metadata,
  };
  return `${JSON.stringify({ ...shared, ...task.unknownFields, ...shared }, null, 2)}\n`;
}
