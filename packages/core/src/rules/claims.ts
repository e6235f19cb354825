import { TaskError } from "../errors.js";
import { formatIds, type TaskId } from "../model/ids.js";
import type { Expectation } from "../model/inputs.js";
import { isReadable, type StoredTask } from "../model/task.js";
import { clip } from "../text.js";
import { blockedAncestorOf, type Graph, isWorkable, openAmong } from "./readiness.js";

/** What claims are judged by: the time, and which processes are left. */
export interface Present {
  now: number;
  isGone(holder: string): boolean;
  isRunningHere(process: string): boolean;
}

/** Who is asking. */
export interface Caller {
  agent: string;
  /** Tells this handle from others with its name. A one-shot caller has none. */
  connection?: string;
  /** The caller is a model, or a command inside a worker's run, and not a person. */
  isAgent?: boolean;
}

export function isAbandoned(task: StoredTask, present: Present): boolean {
  const claim = task.status === "completed" ? undefined : task.claim;
  if (!claim) return false;
  const hasEnded =
    (claim.expiresAt !== undefined && Date.parse(claim.expiresAt) <= present.now) ||
    (claim.holder !== undefined && present.isGone(claim.holder));
  return hasEnded && !(claim.keptBy !== undefined && present.isRunningHere(claim.keptBy));
}

/** Whether a claim for the next task may take this one. */
export function isNextFor(
  task: StoredTask,
  { agent, label }: { agent: string; label?: string },
  graph: Graph,
  present: Present,
): boolean {
  if (label !== undefined && !task.labels.includes(label)) return false;
  return isFreeFor(task, agent, present) && isWorkable(task, graph);
}

function isFreeFor(task: StoredTask, agent: string, present: Present): boolean {
  const isWaiting = task.status === "pending" && (task.owner ?? agent) === agent;
  return isWaiting || isAbandoned(task, present);
}

export function startedThrough(task: StoredTask, { connection }: Caller): boolean {
  return connection !== undefined && task.claim?.connection === connection;
}

/**
 * Whether the caller is already at work on the task under the name `owner`.
 * Two living handles that share a name are still two racers.
 */
export function isHeldBy(task: StoredTask, caller: Caller, owner: string): boolean {
  if (task.status !== "in_progress" || task.owner !== owner) return false;
  const { claim } = task;
  if (startedThrough(task, caller) || !claim?.connection || !caller.connection) return true;
  return owner === caller.agent && (claim.by !== owner || Boolean(claim.supervised));
}

export function assertFreeFor(task: StoredTask, agent: string, present: Present): void {
  if (isFreeFor(task, agent, present)) return;
  if (task.status === "completed") throw alreadyCompleted(task);
  const state = task.status === "pending" ? "assigned to" : "already claimed by";
  throw new TaskError(
    "already_claimed",
    `Task #${task.id} is ${task.owner ? `${state} ${task.owner}` : "already in progress"}. ` +
      "Take another task or, to take this one over, update it with a new owner.",
    { details: { taskId: task.id, owner: task.owner, canForce: true } },
  );
}

export function alreadyCompleted(task: StoredTask): TaskError {
  const by = task.owner ? ` by ${task.owner}` : "";
  return new TaskError(
    "already_completed",
    `Task #${task.id} is already completed${by}. Set its status to pending to reopen it.`,
    { details: { taskId: task.id, owner: task.owner } },
  );
}

export function notOwner(task: StoredTask, caller: Caller): TaskError {
  const owner = task.owner === caller.agent ? `another agent named ${task.owner}` : task.owner;
  return new TaskError(
    "not_owner",
    `Task #${task.id} is owned by ${owner}, and only its owner changes its status. ` +
      "To take it over, set owner in the same call.",
    { details: { taskId: task.id, owner: task.owner, canForce: true } },
  );
}

export function assertAsExpected(task: StoredTask, expected: Expectation = {}): void {
  const { id, status, owner } = task;
  const { status: expectedStatus = status, owner: expectedOwner = owner } = expected;
  if (status === expectedStatus && owner === (expectedOwner || undefined)) return;
  const state = `${status.replace("_", " ")}, ${owner ? `owned by ${owner}` : "with no owner"}`;
  throw new TaskError("conflict", `Task #${id} has changed since you saw it. It is now ${state}.`, {
    details: { taskId: id, owner },
  });
}

export function assertCanStart(task: StoredTask, graph: Graph): void {
  assertUnblocked(task, graph);
  if (task.hold) throw blocked(task, `is on hold (${clip(task.hold, 200)}). Clear the hold first`);
  const ancestor = blockedAncestorOf(task, graph);
  if (!ancestor) return;
  const cause = !isReadable(ancestor)
    ? "cannot be read"
    : ancestor.hold
      ? "is on hold"
      : `is blocked by ${formatIds(openAmong(ancestor.blockedBy, graph))}`;
  throw blocked(task, `is part of #${ancestor.id}, which ${cause}. Resolve that first`);
}

export function assertCanComplete(task: StoredTask, graph: Graph): void {
  assertUnblocked(task, graph);
  const open = openAmong(task.subtasks, graph);
  if (open.length > 0)
    throw blocked(task, `has open subtasks: ${formatIds(open)}. Complete them first`, open);
  if (task.holdKind === "review") throw blocked(task, "is waiting for a review. Approve it first");
}

function assertUnblocked(task: StoredTask, graph: Graph): void {
  if (task.provisional) throw blocked(task, "is still being checked by a hook. Try again shortly");
  const open = openAmong(task.blockedBy, graph);
  if (open.length === 0) return;
  const them = open.length === 1 ? "it" : "them";
  throw blocked(
    task,
    `is blocked by ${formatIds(open)}. Complete ${them} first, or remove the edge`,
    open,
  );
}

export function blocked(task: StoredTask, cause: string, waitingFor?: TaskId[]): TaskError {
  const details = { taskId: task.id, waitingFor, canForce: true };
  return new TaskError("blocked", `Task #${task.id} ${cause}.`, { details });
}
