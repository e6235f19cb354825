import { formatPaths } from "@tasks/git";
import type { Situation } from "./events.js";
import type { Failure, Job } from "./job.js";
import { canRepair, finish, nextTurn, startWork, type Transition } from "./next-phase.js";

// Part of the reducer: whether a failure is repaired, uses up a try, or puts the task on hold.

export function fail(failed: Job, failure: Failure, situation: Situation): Transition {
  const { suspension, retries, isCompleted } = situation;
  const job = { ...failed, run: failure.kind === "error" ? failed.run : undefined };
  const { attempt } = job;
  if (isCompleted) return finish(job);
  // After the worker's own error the job stays where it was, for the next worker to go on from.
  if (failure.kind === "error")
    return { job, effect: { kind: "fail", failure, attempt, hold: false } };
  if (isOutsideTask(failure)) {
    const next = nextTurn(job, job.feedback ?? { kind: "interrupted" }, situation);
    return { job: next, effect: { kind: "fail", failure, attempt, hold: false } };
  }
  const counters = { updates: job.counters.updates, objections: job.counters.objections };
  if (!failure.isFinal && attempt <= retries && suspension?.kind !== "held") {
    const { job: next } = retry({ ...job, attempt: attempt + 1, counters }, failure, situation);
    return { job: next, effect: { kind: "retry", failure, attempt } };
  }
  // Whoever lifts the hold gives the task a full set of tries again.
  const held = repair(
    { ...job, attempt: 1, counters: {}, firstPausedAt: undefined, failure },
    failure,
    situation,
  );
  return { job: held, effect: { kind: "fail", failure, attempt, hold: true } };
}

/** Someone else's work landed, which is progress, so a conflict with a new commit uses up no try. */
export function conflict(
  job: Job,
  failure: Failure,
  onto: string | undefined,
  situation: Situation,
): Transition {
  if (situation.isCompleted) return finish(job);
  if (situation.isParent && !canRepair(job, situation))
    return fail(job, { ...failure, isFinal: true }, situation);
  if (onto !== undefined && onto === job.conflictedWith) return fail(job, failure, situation);
  return retry({ ...job, conflictedWith: onto }, failure, situation);
}

export function retry(job: Job, failure: Failure, situation: Situation): Transition {
  return {
    job: repair(job, failure, situation),
    effect: { kind: "retry", failure, attempt: job.attempt },
  };
}

export function repair(job: Job, failure: Failure, situation: Situation): Job {
  if (failure.kind === "prepare") {
    return startWork({ ...job, workspace: undefined }, situation);
  }
  return nextTurn({ ...job, sync: true }, { kind: "failure", failure }, situation);
}

export function isOutsideTask({ kind }: Failure): boolean {
  return kind === "permission" || kind === "agent";
}

export function describeConflict({ branch }: Job, files: string[]): Failure {
  return { kind: "conflict", cause: `Merge conflict with ${branch} in ${formatPaths(files, 20)}` };
}
