import type { JobEvent, Situation, Transition } from "./events.js";
import type { ActiveJob, Failure, JobIn } from "./job.js";
import { enter, increment } from "./next-phase.js";
import { fail, onConflict } from "./on-failure.js";

// Part of the reducer: whether a failed preparation is tried again, is the work's fault, or stops the worker.

const retryDelaysMs = [1000, 3000, 10_000];
/** A preparation that has passed before has met an outage, and that is worth waiting for. */
const outageDelaysMs = [...retryDelaysMs, 60_000, 300_000, 600_000];

export function onPrepareFailed(
  job: ActiveJob,
  event: Extract<JobEvent, { kind: "prepare_failed" }>,
  situation: Situation,
): Transition {
  const { failure, passesWithoutWork, failsTogetherWith, hasPassedBefore } = event;
  if (failure.isFinal || situation.isCompleted) return fail(job, failure, situation);
  if (job.phase === "prepare" && situation.isIsolated && situation.isAgent && isKnownToFail(job))
    return { job: enter(job, { phase: "execute", promptData: job.promptData }) };

  // A pass without the work proves little: it may come from a cache, or the registry was just back.
  if (passesWithoutWork && (job.counters.passesWithoutWork ?? 0) >= retryDelaysMs.length - 1) {
    const cause = `${failure.cause}. It passes without this task's work`;
    return blameWork(
      job,
      { ...failure, cause, maybeSystemic: false },
      failsTogetherWith,
      situation,
    );
  }
  const isHopeless = failure.isMissingCommand && passesWithoutWork === false;
  const delays = hasPassedBefore || passesWithoutWork ? outageDelaysMs : retryDelaysMs;
  const milliseconds = isHopeless ? undefined : delays[job.counters.prepares ?? 0];
  if (!milliseconds) return stopForSetUp(job, failure);
  const counted = increment(job, "prepares");
  return {
    job: passesWithoutWork ? increment(counted, "passesWithoutWork") : counted,
    // With the slot free, the worker would claim more tasks only to fail them too.
    effect: { kind: "sleep", milliseconds, keepsSlot: true },
  };
}

/** The job stays where it is, so that the next worker goes on without another turn. */
export function stopForSetUp(job: ActiveJob, failure: Failure): Transition {
  const marked = { ...failure, isSetUp: true, maybeSystemic: false };
  return { job, effect: { kind: "fail", failure: marked, attempt: job.attempt, hold: false } };
}

/** The agent is about to be told of the cause: its own work, or conflict markers in a manifest. */
function isKnownToFail({ promptData: { feedback, conflicts = [] } }: JobIn<"prepare">): boolean {
  return (
    conflicts.length > 0 || (feedback?.kind === "failure" && feedback.failure.kind === "prepare")
  );
}

function blameWork(
  job: ActiveJob,
  failure: Failure,
  onto: string | undefined,
  situation: Situation,
): Transition {
  if (onto) return onConflict(job, failure, { onto }, situation);
  if (job.phase !== "prepare" || !situation.isAgent) return fail(job, failure, situation);
  // The work is unfinished, so this is no failed try.
  const { feedback } = job.promptData;
  const told =
    feedback?.kind === "failure" ? `${feedback.failure.cause}\n${failure.cause}` : failure.cause;
  const promptData = {
    ...job.promptData,
    feedback: { kind: "failure", failure: { ...failure, cause: told } },
  } as const;
  return { job: enter(job, { phase: "execute", promptData }) };
}
