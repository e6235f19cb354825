import { TaskError } from "../errors.js";
import type { Claim, Status, StoredTask } from "../model/task.js";
import { toIsoTime } from "../time.js";
import {
  alreadyCompletedError,
  assertCanComplete,
  assertCanStart,
  assertFreeFor,
  blockedError,
  type Caller,
  type ClaimContext,
  isAbandoned,
  isAlreadyWorking,
  notOwnerError,
  wasStartedBy,
} from "./claims.js";
import type { Graph } from "./readiness.js";

/** A request to change a task's owner, its status, or both. */
export interface Transition {
  caller: Caller;
  /** `claim` starts a task only if it is free. `release` makes anybody's task pending and unowned. */
  status?: Status | "claim" | "release";
  /** An empty string clears the owner. */
  owner?: string;
  force?: boolean;
  /** The claim to store if this request starts the task. */
  claim?: Claim;
  /** The caller claimed this task earlier, through this handle. */
  claimedBefore?: boolean;
  /** The caller is the worker, and stores the task's job in the same change. */
  savesJob?: boolean;
}

/** The fields that a transition sets. Undefined clears one. */
export type Progress = Partial<
  Pick<
    StoredTask,
    "status" | "owner" | "claim" | "hold" | "holdKind" | "askedBy" | "startedAt" | "completedAt"
  >
>;

export interface Outcome {
  progress: Progress;
  /** The request is only recorded, for the task's supervisor to act on. */
  deferred?: boolean;
}

/** Decides every change of status or owner, and throws when the rules refuse it. */
export function transition(
  task: StoredTask,
  request: Transition,
  graph: Graph,
  context: ClaimContext,
): Outcome {
  const { caller, force } = request;
  const { claim, job } = task;
  const progress = decide(task, request, graph, context);
  const hasWork = job !== undefined && (job.hasWork ?? job.phase !== "done");
  const completes = progress.status === "completed";
  // An agent must not be able to force its own work past the check.
  const isForced = force && !(caller.isAgent && hasWork && completes);
  if (isForced || (wasStartedBy(task, caller) && claim?.supervised)) return { progress };

  if (claim?.supervised && task.status === "in_progress" && !isAbandoned(task, context)) {
    if (completes) return defer(claim, "completed");
    const isGivenUp = "claim" in progress && caller.isAgent && caller.agent === task.owner;
    return isGivenUp ? defer(claim, "released") : { progress };
  }
  if (completes && hasWork && !request.savesJob) {
    const ways = "Run a worker to land it. Only a person can complete it without that, by force";
    throw blockedError(task, `has a worker's unchecked or unmerged work. ${ways}`);
  }
  return { progress };
}

/** Refuses to delete a task that someone other than the caller is working on. */
export function assertMayDelete(task: StoredTask, caller: Caller, context: ClaimContext): void {
  const { id, status, owner, claim } = task;
  if (status !== "in_progress" || owner === undefined || isAbandoned(task, context)) return;
  if (
    wasStartedBy(task, caller) ||
    (isAlreadyWorking(task, caller, caller.agent) && !claim?.supervised)
  )
    return;
  throw new TaskError(
    "not_owner",
    `${owner} is working on task #${id}. Release it before you delete it.`,
    {
      details: { taskId: id, owner, canForce: true },
    },
  );
}

function defer(claim: Claim, report: Claim["report"]): Outcome {
  return { progress: { claim: { ...claim, report } }, deferred: true };
}

function decide(
  task: StoredTask,
  request: Transition,
  graph: Graph,
  context: ClaimContext,
): Progress {
  const { status, caller, force } = request;
  const owner = request.owner === undefined ? task.owner : request.owner || undefined;
  if (status === "claim") {
    assertFreeFor(task, caller.agent, context);
    assertCanStart(task, graph);
    return toStarted(caller.agent, request.claim ?? {}, toIsoTime(context.now));
  }
  if (status === "release") {
    if (task.status === "completed" && !force) throw alreadyCompletedError(task);
    if (hasLostClaim(task, request)) throw notOwnerError(task, caller);
    return { ...backToPending, owner: undefined };
  }
  if (status === "in_progress") return start(task, request, graph, context);
  if (status === undefined || (status === "pending" && task.status === "pending")) {
    return reassign(task, owner, caller);
  }

  const isAllowed = force || request.owner !== undefined || mayFinish(task, request);
  if (task.status === "completed" && status === "completed") {
    if (!isAllowed) throw alreadyCompletedError(task);
    return { owner };
  }
  if (!isAllowed && task.status !== "completed") throw notOwnerError(task, caller);
  if (status === "pending") return { ...backToPending, owner };

  if (!force) assertCanComplete(task, graph);
  // Keeps the finishing handle's id, to distinguish its retry from a former holder's late attempt.
  const claim = task.claim?.connection ? { connection: task.claim.connection } : undefined;
  return { ...noHold, status, owner, claim, completedAt: toIsoTime(context.now) };
}

export const noHold: Progress = { hold: undefined, holdKind: undefined, askedBy: undefined };

const backToPending: Progress = {
  status: "pending",
  claim: undefined,
  startedAt: undefined,
  completedAt: undefined,
};

/** Whether the caller once held the task and another handle has claimed it since. */
function hasLostClaim(
  task: StoredTask,
  { caller, claimedBefore }: Pick<Transition, "caller" | "claimedBefore">,
): boolean {
  if (!claimedBefore || task.owner === undefined || wasStartedBy(task, caller)) return false;
  return task.owner !== caller.agent || task.claim?.connection !== undefined;
}

function mayFinish(task: StoredTask, request: Transition): boolean {
  if (task.owner === undefined || wasStartedBy(task, request.caller)) return true;
  return task.owner === request.caller.agent && !hasLostClaim(task, request);
}

function toStarted(
  owner: string,
  claim: Claim,
  startedAt: string | undefined,
): Progress & { owner: string } {
  const hasClaim = Object.values(claim).some((value) => value !== undefined);
  return {
    status: "in_progress",
    owner,
    claim: hasClaim ? claim : undefined,
    startedAt,
    completedAt: undefined,
  };
}

function start(
  task: StoredTask,
  request: Transition,
  graph: Graph,
  context: ClaimContext,
): Progress {
  const { caller, force } = request;
  const ownName = (wasStartedBy(task, caller) && task.owner) || caller.agent;
  const owner = request.owner || ownName;
  if (isAlreadyWorking(task, caller, owner) && !isAbandoned(task, context)) return {};
  if (!force) {
    const isTakeover = Boolean(request.owner) && request.owner !== task.owner;
    if (!isTakeover && task.status !== "completed") assertFreeFor(task, owner, context);
    assertCanStart(task, graph);
  }
  return toStarted(owner, request.claim ?? {}, toIsoTime(context.now));
}

function reassign(task: StoredTask, owner: string | undefined, caller: Caller): Progress {
  if (owner === task.owner) return {};
  // A task in progress with no owner would never be handed out again.
  if (owner === undefined && task.status === "in_progress") return { ...backToPending, owner };
  const claim = wasStartedBy(task, caller)
    ? { connection: caller.connection, by: caller.agent }
    : undefined;
  return { owner, claim };
}
