import { isPlainObject, isStoredJob, isWithinDepth } from "../model/fields.js";
import { compareIds, sortedIds, type TaskId, toTaskId } from "../model/ids.js";
import { limits } from "../model/limits.js";
import {
  type Attempt,
  type Claim,
  defaultPriority,
  holdKinds,
  type Note,
  type Status,
  type StoredTask,
  statuses,
} from "../model/task.js";

// Checked by hand and not by a schema: a one-shot listing decodes every file before its code is warm.

type Fields = Record<string, unknown>;

const sharedFields = new Set([
  "id",
  "subject",
  "description",
  "activeForm",
  "owner",
  "status",
  "blocks",
  "blockedBy",
  "metadata",
]);
const ownFields = new Set([
  "priority",
  "labels",
  "notes",
  "result",
  "hold",
  "holdKind",
  "askedBy",
  "job",
  "gate",
  "parent",
  "subtasks",
  "archivedBlockers",
  "attempts",
  "claim",
  "createdAt",
  "startedAt",
  "completedAt",
  "provisional",
  "guard",
]);
/** A stored task is never changed in place, so all can share one empty list. */
const none: never[] = [];
const sharedFieldsByLetters = new Map([...sharedFields].map((name) => [name.toLowerCase(), name]));

/** Reads a task file as any program or editor may have saved it. Throws the cause when it cannot. */
export function decodeTask(id: TaskId, text: string, archived: boolean): StoredTask {
  const fields: unknown = JSON.parse(text.charCodeAt(0) === 0xfeff ? text.slice(1) : text);
  if (!isPlainObject(fields)) throw new Error("it does not hold a JSON object");
  const unknownFields = takeUnknownFields(fields);
  if (fields.id != null && fields.id !== id && toTaskId(fields.id) !== id) {
    throw new Error(`its id is ${JSON.stringify(fields.id)}, not the ${id} of its name`);
  }
  if (typeof fields.subject !== "string") throw new Error("it has no subject");
  const metadata = objectIn(fields.metadata, "metadata");
  const own = objectIn(metadata?._tasks, "metadata._tasks") ?? {};
  const status = statusIn(fields);
  const owner = textIn(fields.owner, "owner");
  const blockedBy = idsIn(fields.blockedBy, "blockedBy");

  return {
    id,
    subject: fields.subject,
    description: textIn(fields.description, "description") ?? "",
    activeForm: textIn(fields.activeForm, "activeForm"),
    owner,
    status,
    blocks: idsIn(fields.blocks, "blocks"),
    blockedBy: own.archivedBlockers
      ? sortedIds([...blockedBy, ...idsIn(own.archivedBlockers, "archivedBlockers")])
      : blockedBy,
    metadata: shallowEnough(withoutOwnFields(metadata)),
    priority: priorityIn(own),
    labels: listIn(own.labels, "labels", "a list of texts", isText),
    notes: listIn(own.notes, "notes", "a list of notes with text, author and at", isNote),
    result: textIn(own.result, "result"),
    hold: textIn(own.hold, "hold"),
    holdKind: own.hold ? holdKinds.find((kind) => kind === own.holdKind) : undefined,
    askedBy: textIn(own.askedBy, "askedBy"),
    job: isStoredJob(own.job) ? own.job : undefined,
    gate: textIn(own.gate, "gate"),
    parent: own.parent == null ? undefined : idIn(own.parent, "parent"),
    subtasks: idsIn(own.subtasks, "subtasks"),
    attempts:
      own.attempts == null
        ? undefined
        : listIn(own.attempts, "attempts", "a list of runs", isAttempt),
    claim: claimIn(own, owner, status),
    createdAt: textIn(own.createdAt, "createdAt"),
    // Claude Code changes the status and leaves these behind.
    startedAt: status === "pending" ? undefined : textIn(own.startedAt, "startedAt"),
    completedAt: status === "completed" ? textIn(own.completedAt, "completedAt") : undefined,
    archived: archived || undefined,
    provisional: provisionalIn(own, id),
    guard: own.guard === true || undefined,
    unknownFields: shallowEnough(withUnknownOwnFields(unknownFields, own)),
  };
}

/** Takes `BlockedBy` or `blocked_by` for `blockedBy`, since ignoring it would drop the edges. */
function takeUnknownFields(parsed: Fields): Fields | undefined {
  let unknown: [string, unknown][] | undefined;
  for (const key in parsed) {
    if (sharedFields.has(key)) continue;
    const meant = sharedFieldsByLetters.get(key.toLowerCase().replace(/[\s_-]/g, ""));
    if (meant && !(meant in parsed)) parsed[meant] = parsed[key];
    else unknown = [...(unknown ?? []), [key, parsed[key]]];
  }
  return unknown && Object.fromEntries(unknown);
}

/** Unknown keys of `_tasks` are kept under the one name that no unknown top-level field can have. */
function withUnknownOwnFields(unknownFields: Fields | undefined, own: Fields): Fields | undefined {
  for (const key in own) {
    if (ownFields.has(key)) continue;
    const unknown = Object.entries(own).filter(([each]) => !ownFields.has(each));
    return { ...unknownFields, metadata: Object.fromEntries(unknown) };
  }
  return unknownFields;
}

/** Another program may go past our own limit, but not so far that copying it overflows the stack. */
function shallowEnough(fields: Fields | undefined): Fields | undefined {
  if (isWithinDepth(fields, 500)) return fields;
  throw new Error("it is nested more than 500 levels deep");
}

function provisionalIn(own: Fields, id: TaskId): StoredTask["provisional"] {
  const found = objectIn(own.provisional, "provisional");
  if (!found) return undefined;
  const { holder } = found;
  const [first, last] = [idIn(found.first, "provisional"), idIn(found.last, "provisional")];
  const isAround = compareIds(first, id) <= 0 && compareIds(id, last) <= 0;
  if (isText(holder) && isAround && Number(last) - Number(first) < limits.workingTasks) {
    return { holder, first, last };
  }
  throw wrongType("provisional", "a holder and a range of ids around its own");
}

function withoutOwnFields(metadata: Fields | undefined): Fields | undefined {
  for (const key in metadata) {
    if (key === "_tasks") continue;
    const { _tasks, ...rest } = metadata;
    return rest;
  }
  return undefined;
}

function wrongType(name: string, expected: string): Error {
  return new Error(`its ${name} is not ${expected}`);
}

function textIn(value: unknown, name: string): string | undefined {
  if (value == null || value === "") return undefined;
  if (typeof value !== "string") throw wrongType(name, "text");
  return value;
}

function objectIn(value: unknown, name: string): Fields | undefined {
  if (value == null) return undefined;
  if (!isPlainObject(value)) throw wrongType(name, "an object");
  return value;
}

function listIn<Item>(
  value: unknown,
  name: string,
  expected: string,
  isItem: (item: unknown) => item is Item,
): Item[] {
  if (value == null) return none;
  if (!Array.isArray(value) || !value.every(isItem)) throw wrongType(name, expected);
  return value;
}

function idIn(value: unknown, name: string): TaskId {
  const id = toTaskId(value);
  if (id === undefined)
    throw new Error(`its ${name} holds ${JSON.stringify(value)}, not a task id`);
  return id;
}

function idsIn(ids: unknown, name: string): TaskId[] {
  if (ids == null) return none;
  if (!Array.isArray(ids)) throw wrongType(name, "a list of ids");
  if (ids.length === 0) return none;
  let isOrdered = true;
  for (let at = 0; at < ids.length; at++) {
    ids[at] = idIn(ids[at], name);
    isOrdered &&= at === 0 || compareIds(ids[at - 1], ids[at]) < 0;
  }
  return isOrdered ? ids : sortedIds(ids);
}

function statusIn(fields: Fields): Status {
  const written = textIn(fields.status, "status") ?? "pending";
  if (statuses.includes(written as Status)) return written as Status;
  const status = written.trim().toLowerCase().replace(/[ -]/, "_") as Status;
  if (statuses.includes(status)) return status;
  throw new Error(`its status is ${JSON.stringify(written)}, not one of ${statuses.join(", ")}`);
}

function priorityIn(own: Fields): number {
  const priority = own.priority ?? defaultPriority;
  if (priority === defaultPriority || /^[0-4]$/.test(String(priority))) return Number(priority);
  throw wrongType("priority", "a whole number from 0 to 4");
}

/** Claude Code can change the owner or the status under a claim, which then counts no more. */
function claimIn(own: Fields, owner: string | undefined, status: Status): Claim | undefined {
  const stored = objectIn(own.claim, "claim");
  if (!stored || stored.owner !== owner || stored.status !== status) return undefined;
  const claim: Fields = {};
  for (const key in stored) {
    if (key === "owner" || key === "status") continue;
    if (key !== "supervised" && !isText(stored[key])) return undefined;
    claim[key] = stored[key];
  }
  return claim;
}

function isText(value: unknown): value is string {
  return typeof value === "string";
}

function isNote(value: unknown): value is Note {
  return isPlainObject(value) && [value.text, value.author, value.at].every(isText);
}

function isAttempt(value: unknown): value is Attempt {
  return isPlainObject(value) && [value.run, value.machine, value.at].every(isText);
}
