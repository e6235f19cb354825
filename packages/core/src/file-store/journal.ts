import { existsSync, readFileSync, readSync } from "node:fs";
import { TaskError } from "../errors.js";
import { isPlainObject } from "../model/fields.js";
import type { Purge } from "../model/history.js";
import { sortedIds, type TaskId } from "../model/ids.js";
import type { Message } from "../model/message.js";
import { type Entry, isReadable, type StoredTask } from "../model/task.js";
import { findChangedFields, isEqual } from "../model/values.js";
import type { Progress } from "../rules/transitions.js";
import { ignoreMissing, uniqueToken, withFile } from "./disk.js";
import { changesStatusOrOwner, type TaskChange } from "./task-change.js";

/** A change reduced to the fields that differ. */
export type Patch = { id: TaskId } & ({ create: StoredTask } | { delete: true } | FieldPatch);

interface FieldPatch {
  from: Partial<StoredTask>;
  to: Partial<StoredTask>;
}

/**
 * The write-ahead record of a change to several files. Once it is in place, the change is
 * committed.
 */
export interface JournalEntry extends Purge {
  token: string;
  patches: Map<TaskId, Patch>;
  messages: Message[];
  historyLines: string[];
  /** The history's size beforehand. Lines after it may have been appended already. */
  historyOffset: number;
}

export function toPatch({ id, before, after }: TaskChange): Patch {
  if (!after) return { id, delete: true };
  if (!before) return { id, create: after };
  const fields = findChangedFields(before, after);
  if (changesStatusOrOwner({ id, before, after })) fields.push("status", "owner");
  const pick = (task: StoredTask): Partial<StoredTask> =>
    Object.fromEntries(fields.map((field) => [field, task[field]]));
  return { id, from: pick(before), to: pick(after) };
}

/** The task once the patch is applied. Applying twice is harmless, and later edits are kept. */
export function applyPatch(patch: Patch, current: Entry | undefined): Entry | undefined {
  if ("delete" in patch) return undefined;
  if ("create" in patch) return current ?? patch.create;
  if (!isReadable(current)) return current;
  const merged = mergeFields(patch.from, patch.to, { ...current }) as unknown as StoredTask;
  for (const field of ["blocks", "blockedBy", "subtasks"] as const) {
    if (!patch.to[field]) continue;
    const [from, to] = [new Set(patch.from[field]), new Set(patch.to[field])];
    const kept = current[field].filter((id) => to.has(id) || !from.has(id));
    merged[field] = sortedIds([...kept, ...[...to].filter((id) => !from.has(id))]);
  }
  return wasProgressChangedLater(patch, current) ? { ...merged, ...pickProgress(current) } : merged;
}

/**
 * Status, owner and claim belong together, so if one was changed later, the patch applies to none.
 */
function wasProgressChangedLater({ from, to }: FieldPatch, { status, owner }: StoredTask): boolean {
  const isLike = (side: Partial<StoredTask>): boolean =>
    side.status === status && side.owner === owner;
  return from.status !== undefined && !isLike(from) && !isLike(to);
}

function pickProgress(task: StoredTask): Progress {
  const { status, owner, claim, startedAt, completedAt } = task;
  return { status, owner, claim, startedAt, completedAt };
}

type Fields = Record<string, unknown>;

function mergeFields(from: Fields, to: Fields, current: Fields): Fields {
  const merged = new Map(Object.entries(current));
  for (const key of Object.keys({ ...from, ...to })) {
    const sides = [from[key] ?? {}, to[key] ?? {}, current[key] ?? {}];
    if (isEqual(current[key], from[key])) merged.set(key, to[key]);
    else if (key === "metadata" && sides.every(isPlainObject)) {
      merged.set(key, mergeFields(...(sides as [Fields, Fields, Fields])));
    }
  }
  return Object.fromEntries([...merged].filter(([, value]) => value !== undefined));
}

/**
 * The token has the first line to itself, so that a reader can cheaply recognise an entry that it
 * has already parsed.
 */
export function encodeJournal({ patches, ...rest }: Omit<JournalEntry, "token">): string {
  return `${uniqueToken()}\n${JSON.stringify({ patches: [...patches.values()], ...rest })}\n`;
}

/** The journal entry on disk. Returns `known` if that is still the current one. */
export function readJournal(file: string, known?: JournalEntry): JournalEntry | undefined {
  if (!existsSync(file)) return undefined;
  const read = (descriptor: number): JournalEntry => {
    const head = Buffer.alloc(64);
    readSync(descriptor, head, 0, head.length, 0);
    const [token = ""] = head.toString().split("\n", 1);
    if (token === known?.token) return known;
    const body = readFileSync(descriptor, "utf8").slice(token.length);
    try {
      // Format 1 allows these two fields to be absent.
      const { patches, messages = [], resultPurges = [], ...rest } = JSON.parse(body);
      return {
        ...rest,
        messages,
        resultPurges,
        token,
        patches: new Map(patches.map((patch: Patch) => [patch.id, patch])),
      };
    } catch (cause) {
      const fix = "Move it out of the folder, then run `tasks doctor --fix`.";
      throw new TaskError("storage_failed", `${file} is damaged. ${fix}`, { cause });
    }
  };
  return ignoreMissing(() => withFile(file, "r", read));
}
