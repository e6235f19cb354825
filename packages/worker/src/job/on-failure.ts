import { formatPaths } from "@tasks/git";
import type { JobEvent, Situation, Transition } from "./events.js";
import type { ActiveJob, Failure } from "./job.js";
import { canRepair, finish, getPromptData, increment, nextTurn, setUp } from "./next-phase.js";

// Part of the reducer: whether a failure is repaired, uses up a try, or puts the task on hold.

/** Steps are safe to repeat, and git can fail for a moment, as when the user's own command holds a lock. */
const errorRetryDelaysMs = [100, 1000];

export function fail(job: ActiveJob, failure: Failure, situation: Situation): Transition {
  const { suspension, retries, isCompleted } = situation;
  const { attempt } = job;
  if (isCompleted) return finish(job, situation);
  if (isOutsideTask(failure)) {
    const promptData = { feedback: { kind: "interrupted" } as const, ...getPromptData(job) };
    return {
      job: nextTurn(job, promptData, situation),
      effect: { kind: "fail", failure, attempt, hold: false },
    };
  }
  if (!failure.isFinal && attempt <= retries && suspension?.kind !== "on_hold") {
    const { updates, objections } = job.counters;
    const next = { ...job, attempt: attempt + 1, counters: { updates, objections } };
    return { job: repair(next, failure, situation), effect: { kind: "retry", failure, attempt } };
  }
  // Whoever lifts the hold gives the task a full set of tries again.
  const held = repair({ ...job, attempt: 1, counters: {} }, failure, situation);
  return { job: held, effect: { kind: "fail", failure, attempt, hold: true } };
}

/** After the worker's own error the job stays where it was, for this worker or the next to go on from. */
export function onError(
  failed: ActiveJob,
  { cause, isTransient }: Extract<JobEvent, { kind: "error" }>,
  { suspension }: Situation,
): Transition {
  const job = markMayHaveLanded(failed);
  if (suspension?.kind === "interrupted")
    return { job, effect: { kind: "release", reason: suspension.reason } };
  const milliseconds = isTransient ? errorRetryDelaysMs[job.counters.errors ?? 0] : undefined;
  if (milliseconds)
    return { job: increment(job, "errors"), effect: { kind: "sleep", milliseconds } };
  const failure: Failure = { kind: "error", cause, maybeSystemic: true };
  return { job, effect: { kind: "fail", failure, attempt: job.attempt, hold: false } };
}

export function markMayHaveLanded(job: ActiveJob): ActiveJob {
  return job.phase === "queued" || job.phase === "check" ? { ...job, mayHaveLanded: true } : job;
}

/**
 * Someone else's work landed, which is progress, so a conflict with a new commit uses up no try.
 * Tasks that conflict in the same way are repaired one at a time, or all but one would conflict again.
 */
export function onConflict(
  job: ActiveJob,
  failure: Failure,
  { onto, mutex }: { onto?: string; mutex?: string },
  situation: Situation,
): Transition {
  if (situation.isCompleted) return finish(job, situation);
  if (situation.isParent && !canRepair(job, situation))
    return fail(job, { ...failure, isFinal: true }, situation);
  if (onto !== undefined && onto === job.conflictedWith) return fail(job, failure, situation);
  return retryForFree({ ...job, conflictedWith: onto }, failure, situation, mutex);
}

export function retryForFree(
  job: ActiveJob,
  failure: Failure,
  situation: Situation,
  mutex?: string,
): Transition {
  const effect = { kind: "retry", failure, attempt: job.attempt, mutex } as const;
  return { job: repair(job, failure, situation), effect };
}

export function repair(job: ActiveJob, failure: Failure, situation: Situation): ActiveJob {
  const withoutWorkspace = { ...job, workspace: undefined };
  if (job.phase === "prepare")
    return setUp(withoutWorkspace, getPromptData(job), "keep", situation);
  const { markerlessConflicts } = getPromptData(job);
  // A rebuild that was submitted goes on from its next commit, which has other files.
  const next = job.work?.update?.rebuild && "result" in job ? withoutWorkspace : job;
  // The remote may have refused the title, which no later turn can change. The task's subject replaces it.
  const work = failure.kind === "push" && job.work ? { ...job.work, title: "" } : job.work;
  return nextTurn(
    { ...next, work },
    { feedback: { kind: "failure", failure }, markerlessConflicts },
    situation,
    "merge",
  );
}

export function isOutsideTask({ kind }: Failure): boolean {
  return kind === "permission" || kind === "agent";
}

export function describeConflict({ place, updatesBranch }: ActiveJob, files: string[]): Failure {
  const other = updatesBranch ? "" : ` with ${place.branch}`;
  return { kind: "conflict", cause: `Merge conflict${other} in ${formatPaths(files, 20)}` };
}
