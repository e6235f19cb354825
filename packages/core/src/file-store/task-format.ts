import { isPlainObject, parse } from "../model/fields.js";
import { compareIds, sortedIds, type TaskId } from "../model/ids.js";
import { limits } from "../model/limits.js";
import {
  claimSchema,
  defaultPriority,
  type HoldKind,
  holdKinds,
  jobSchema,
  type StoredTask,
  storedTaskSchema,
} from "../model/task.js";

// Converts between a task and its file, which is in Claude Code's layout. That client drops unknown
// top-level fields and keeps metadata, so the fields that it does not know go in `metadata._tasks`.

type Fields = Record<string, unknown>;

const topLevelFields = new Set([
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
const topLevelByLowerCase = new Map([...topLevelFields].map((name) => [name.toLowerCase(), name]));

/** `archived` follows from the file's folder, and `unknownFields` go back where they came from. */
const nestedFields = new Set(
  Object.keys(storedTaskSchema.shape).filter(
    (name) => !topLevelFields.has(name) && name !== "archived" && name !== "unknownFields",
  ),
);

/** Archived blockers are kept apart, because to Claude Code a blocker with no file blocks for ever. */
export function encodeTask(task: StoredTask, isArchived: (id: TaskId) => boolean): string {
  const archivedBlockers = new Set(task.archived ? [] : task.blockedBy.filter(isArchived));
  const converted: Fields = {
    blockedBy: task.blockedBy.filter((blocker) => !archivedBlockers.has(blocker)),
    priority: task.priority === defaultPriority ? undefined : task.priority,
    claim: task.claim && { owner: task.owner, status: task.status, ...task.claim },
  };
  const get = (name: string): unknown => (name in converted ? converted : (task as Fields))[name];
  // Objects with many keys, or copies that are then extended, are several times slower in V8.
  const nested: Fields = task.unknownFields ? { ...(task.unknownFields.metadata as Fields) } : {};
  for (const name of nestedFields) {
    const value = get(name);
    if (Array.isArray(value) ? value.length > 0 : value !== undefined) nested[name] = value;
  }
  if (archivedBlockers.size > 0) nested.archivedBlockers = [...archivedBlockers];
  const file: Fields = {};
  for (const name of topLevelFields) file[name] = get(name);
  file.metadata = { ...task.metadata, _tasks: nested };
  const whole = task.unknownFields ? { ...file, ...task.unknownFields, ...file } : file;
  return `${JSON.stringify(whole, null, 2)}\n`;
}

/** Reads a task file as any program or editor may have saved it. Throws if it holds no task. */
export function decodeTask(id: TaskId, text: string, archived: boolean): StoredTask {
  const file: unknown = JSON.parse(text.replace(/^\ufeff/, ""));
  if (!isPlainObject(file)) throw new Error("it does not hold a JSON object");
  const fields = flatten(id, file);
  repairKnownQuirks(fields);
  const task = parse(storedTaskSchema, fields, "the task");
  if (task.id !== id) throw new Error(`its id is ${task.id}, not the ${id} of its name`);
  assertValidProvisional(task);
  for (const name of ["blocks", "blockedBy", "subtasks"] as const) {
    if (task[name].length > 1) task[name] = sortedIds(task[name]);
  }
  if (archived) task.archived = true;
  return task;
}

/** Puts a file's fields in the shape of a task. A null or empty value counts as missing. */
function flatten(id: TaskId, file: Fields): Fields {
  const fields: Fields = {
    id,
    description: "",
    status: "pending",
    priority: defaultPriority,
    blocks: [],
    blockedBy: [],
    subtasks: [],
    labels: [],
    notes: [],
  };
  const set = (name: string, value: unknown): void => {
    if (value !== null && (value !== "" || name === "subject")) fields[name] = value;
  };
  const unknown: [string, unknown][] = [];
  for (const [key, value] of Object.entries(file)) {
    // Reads `BlockedBy` or `blocked_by` as `blockedBy`, because ignoring it would drop the edges.
    const name = topLevelFields.has(key)
      ? key
      : topLevelByLowerCase.get(key.toLowerCase().replace(/[\s_-]/g, ""));
    if (name !== undefined && (name === key || !(name in file))) set(name, value);
    else unknown.push([key, value]);
  }
  if (isPlainObject(fields.metadata)) {
    const { _tasks: nested, ...metadata } = fields.metadata;
    if (nested != null && !isPlainObject(nested))
      throw new Error("metadata._tasks must be an object");
    fields.metadata = Object.keys(metadata).length > 0 ? metadata : undefined;
    const unknownNested: [string, unknown][] = [];
    for (const [key, value] of Object.entries(nested ?? {})) {
      if (nestedFields.has(key) || key === "archivedBlockers") set(key, value);
      else unknownNested.push([key, value]);
    }
    // `metadata` is the one name that no unknown top-level field can have.
    if (unknownNested.length > 0) unknown.push(["metadata", Object.fromEntries(unknownNested)]);
  }
  if (unknown.length > 0) fields.unknownFields = Object.fromEntries(unknown);
  return fields;
}

function repairKnownQuirks(fields: Fields): void {
  const { status, priority, blockedBy, archivedBlockers, claim, job } = fields;
  if (typeof status === "string") fields.status = status.trim().toLowerCase().replace(/[ -]/, "_");
  if (typeof priority === "string") fields.priority = Number(priority);
  if (archivedBlockers && Array.isArray(blockedBy))
    fields.blockedBy = blockedBy.concat(archivedBlockers);
  // Claude Code changes the owner or status and leaves our fields behind, which then no longer apply.
  const matches =
    isPlainObject(claim) && claim.owner === fields.owner && claim.status === fields.status;
  if (claim) fields.claim = matches ? claimSchema.safeParse(claim).data : undefined;
  if (fields.status === "pending") fields.startedAt = undefined;
  if (fields.status !== "completed") fields.completedAt = undefined;
  // Damage to a worker's bookkeeping must not make the task unreadable.
  if (job && !jobSchema.safeParse(job).success) fields.job = undefined;
  if (!fields.hold || !holdKinds.includes(fields.holdKind as HoldKind)) fields.holdKind = undefined;
}

/** A rollback visits every id in the range, so a damaged one could delete other tasks or hang. */
function assertValidProvisional({ id, provisional }: StoredTask): void {
  if (!provisional) return;
  const { first, last } = provisional;
  const containsId = compareIds(first, id) <= 0 && compareIds(id, last) <= 0;
  if (containsId && Number(last) - Number(first) < limits.workingTasks) return;
  throw new Error("provisional must be a range of ids around the task's own");
}
