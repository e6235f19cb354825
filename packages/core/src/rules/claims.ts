import { TaskError } from "../errors.js";
import { formatIds, type TaskId } from "../model/ids.js";
import type { Expectation } from "../model/inputs.js";
import { isReadable, type StoredTask } from "../model/task.js";
import { clip, singleLine } from "../text.js";
import {
  filterOpen,
  findBlockedAncestor,
  type Graph,
  isEmptyPlan,
  isWorkable,
} from "./readiness.js";

/** What is needed to tell whether a claim has ended: the time, and which processes still run. */
export interface ClaimContext {
  now: number;
  isGone(holder: string): boolean;
  isRunningHere(process: string): boolean;
}

/** Who is asking. */
export interface Caller {
  agent: string;
  /** Distinguishes handles that share an agent name. A one-shot caller has none. */
  connection?: string;
  /** The caller is a model, or a command inside a worker's run, and not a person. */
  isAgent?: boolean;
  insideRun?: boolean;
  /** Where the caller's project is. */
  cwd?: string;
}

export function isAbandoned(task: StoredTask, context: ClaimContext): boolean {
  const claim = task.status === "completed" ? undefined : task.claim;
  if (!claim) return false;
  const hasEnded =
    (claim.expiresAt !== undefined && Date.parse(claim.expiresAt) <= context.now) ||
    (claim.holder !== undefined && context.isGone(claim.holder));
  return hasEnded && !(claim.keptBy !== undefined && context.isRunningHere(claim.keptBy));
}

/** Whether a claim that names no task may take this one. */
export function isClaimableBy(
  task: StoredTask,
  { agent, label }: { agent: string; label?: string },
  graph: Graph,
  context: ClaimContext,
): boolean {
  if (label !== undefined && !task.labels.includes(label)) return false;
  return isFreeFor(task, agent, context) && isWorkable(task, graph);
}

function isFreeFor(task: StoredTask, agent: string, context: ClaimContext): boolean {
  const isWaiting = task.status === "pending" && (task.owner ?? agent) === agent;
  return isWaiting || isAbandoned(task, context);
}

export function wasStartedBy(task: StoredTask, { connection }: Caller): boolean {
  return connection !== undefined && task.claim?.connection === connection;
}

/**
 * Whether the caller is already working on the task under the name `owner`. Two live handles that
 * share a name still compete for it.
 */
export function isAlreadyWorking(task: StoredTask, caller: Caller, owner: string): boolean {
  if (task.status !== "in_progress" || task.owner !== owner) return false;
  const { claim } = task;
  if (wasStartedBy(task, caller) || !claim?.connection || !caller.connection) return true;
  return owner === caller.agent && (claim.by !== owner || Boolean(claim.supervised));
}

export function assertFreeFor(task: StoredTask, agent: string, context: ClaimContext): void {
  if (isFreeFor(task, agent, context)) return;
  if (task.status === "completed") throw alreadyCompletedError(task);
  const state = task.status === "pending" ? "assigned to" : "already claimed by";
  throw new TaskError(
    "already_claimed",
    `Task #${task.id} is ${task.owner ? `${state} ${task.owner}` : "already in progress"}. ` +
      "Take another task or, to take this one over, update it with a new owner.",
    { details: { taskId: task.id, owner: task.owner, canForce: true } },
  );
}

export function alreadyCompletedError(task: StoredTask): TaskError {
  const by = task.owner ? ` by ${task.owner}` : "";
  return new TaskError(
    "already_completed",
    `Task #${task.id} is already completed${by}. Set its status to pending to reopen it.`,
    { details: { taskId: task.id, owner: task.owner } },
  );
}

export function notOwnerError(task: StoredTask, caller: Caller): TaskError {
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
  const changed = (Object.keys(expected) as (keyof Expectation)[]).filter(
    (name) => expected[name] !== undefined && expected[name] !== (task[name] ?? ""),
  );
  if (changed.length === 0) return;
  const state = `${status.replace("_", " ")}, ${owner ? `owned by ${owner}` : "with no owner"}`;
  const sentences = changed.map((name) => {
    if (name === "status" || name === "owner" || name === "startedAt") return `It is now ${state}.`;
    const value = String(task[name] ?? "");
    return value ? `Its ${name} is now "${singleLine(clip(value, 200))}".` : `It has no ${name}.`;
  });
  const message = `Task #${id} has changed since you saw it. ${[...new Set(sentences)].join(" ")}`;
  throw new TaskError("conflict", message, { details: { taskId: id, owner } });
}

export function assertCanStart(task: StoredTask, graph: Graph): void {
  assertUnblocked(task, graph);
  if (isEmptyPlan(task)) throw blockedError(task, "is a plan with no tasks. Add subtasks to it");
  if (task.hold)
    throw blockedError(task, `is on hold (${clip(task.hold, 200)}). Clear the hold first`);
  const ancestor = findBlockedAncestor(task, graph);
  if (!ancestor) return;
  const cause = !isReadable(ancestor)
    ? "cannot be read"
    : ancestor.hold
      ? "is on hold"
      : `is blocked by ${formatIds(filterOpen(ancestor.blockedBy, graph))}`;
  throw blockedError(task, `is part of #${ancestor.id}, which ${cause}. Resolve that first`);
}

export function assertCanComplete(task: StoredTask, graph: Graph): void {
  assertUnblocked(task, graph);
  const open = filterOpen(task.subtasks, graph);
  if (open.length > 0)
    throw blockedError(task, `has open subtasks: ${formatIds(open)}. Complete them first`, open);
  if (task.holdKind === "review")
    throw blockedError(task, "is waiting for a review. Approve it first");
}

function assertUnblocked(task: StoredTask, graph: Graph): void {
  if (task.provisional)
    throw blockedError(task, "is still being checked by a hook. Try again shortly");
  const open = filterOpen(task.blockedBy, graph);
  if (open.length === 0) return;
  const them = open.length === 1 ? "it" : "them";
  throw blockedError(
    task,
    `is blocked by ${formatIds(open)}. Complete ${them} first, or remove the edge`,
    open,
  );
}

export function blockedError(task: StoredTask, cause: string, waitingFor?: TaskId[]): TaskError {
  const details = { taskId: task.id, waitingFor, canForce: true };
  return new TaskError("blocked", `Task #${task.id} ${cause}.`, { details });
}
