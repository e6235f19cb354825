import { clip, type JobUpdate, type TaskId } from "@tasks/core";
import { formatPaths } from "@tasks/git";
import type { Ending } from "../events.js";
import type { Effect } from "../job/events.js";
import { type Failure, hasChange, type Job } from "../job/job.js";
import { getRecordedResult } from "../job/unseen.js";
import type { Claim } from "../runs/claim.js";
import { maxResultCharacters } from "../runs/run-output.js";
import type { Isolation } from "../steps/context.js";
import type { TaskFailure } from "../summary.js";
import type { WorkerContext } from "./context.js";

/** How a claim ended, with what the scheduler needs to know of it. */
export interface Outcome {
  ending: Ending;
  /** The branch that the task was worked on for. */
  isolation?: Isolation;
  unblocked?: TaskId[];
  failure?: Failure;
  /** The failed task is not on hold, since it is not to blame. */
  isRequeued?: boolean;
  /** This worker cannot do the task, and has left it as it was. */
  declined?: Extract<Effect, { kind: "decline" }>;
  /** An error that no other task would get past either. */
  fatal?: unknown;
}

type Shared = WorkerContext["shared"];

/** Stores the job with what the effect says of its task. Returns the outcome if the claim has ended. */
export async function storeEffect(
  shared: Shared,
  claim: Claim,
  effect: Effect,
  durationMs: number,
): Promise<Outcome | undefined> {
  if (effect.kind === "sleep") return undefined;
  if (effect.kind === "decline" && claim.status === "owned") return decline(claim, effect);
  const wasCompleted = claim.status === "completed";
  const saved =
    claim.status === "lost"
      ? undefined
      : await claim.save(await toJobUpdate(shared, claim, effect));
  const { task, attempt } = claim;
  if (claim.status === "completed" || wasCompleted)
    return { ending: { kind: "completed", task, unchecked: true, durationMs } };
  if (!saved) return { ending: { kind: "lost", task } };

  switch (effect.kind) {
    case "retry":
      shared.emit({ kind: "retrying", task, failure: toTaskFailure(claim, effect) });
      shared.emit({ kind: "attempt", task, attempt });
      return undefined;
    case "complete":
      return {
        ending: { kind: "completed", task, unchecked: false, durationMs },
        unblocked: saved.unblocked,
      };
    case "fail": {
      const ending = { kind: "failed", task, failure: toTaskFailure(claim, effect) } as const;
      return { ending, failure: effect.failure, isRequeued: !effect.hold };
    }
    case "release":
      return { ending: { kind: "released", task, reason: effect.reason } };
    case "wait":
      return { ending: { kind: effect.for, task } };
    default:
      return undefined;
  }
}

/** Gives a task back, and stores nothing. */
export async function decline(
  claim: Claim,
  declined: NonNullable<Outcome["declined"]>,
): Promise<Outcome> {
  const task = await claim.list.release(claim.task.id);
  return { ending: { kind: "released", task, reason: declined.reason }, declined };
}

async function toJobUpdate(
  shared: Shared,
  claim: Claim,
  effect: Effect,
): Promise<Omit<JobUpdate, "job">> {
  const { task } = claim;
  const job = claim.job as Job;
  if (claim.status === "completed") return {};
  const lines = (...parts: (string | undefined)[]): string => parts.filter(Boolean).join("\n");
  const kept = hasChange(job.work) && shared.isolation?.branch.kept.getName(task.id, job.work.head);
  const location = kept ? `Its work is kept on the branch ${kept}.` : undefined;
  switch (effect.kind) {
    case "note":
      return { note: lines(effect.text, location) };
    case "add_subtasks":
      return effect.question ? { hold: effect.question, holdKind: "question" } : {};
    case "retry":
    case "fail": {
      const { failure, attempt } = effect;
      const isFree = effect.kind === "retry" && attempt === job.attempt;
      const isLeftBehind =
        effect.kind === "fail" || (job.phase === "workspace" && job.start === "restart");
      const note = lines(
        `Attempt ${attempt} ${isFree ? "goes on" : "failed"}${failure.run ? ` (run ${failure.run})` : ""}: ${failure.cause}`,
        isLeftBehind ? location : undefined,
        failure.output,
      );
      // A result that the failed turn recorded is no longer true.
      const changes = {
        note,
        result: job.phase !== "done" && getRecordedResult(task, job) ? "" : undefined,
      };
      if (effect.kind === "retry") return changes;
      if (!effect.hold)
        return {
          ...changes,
          status: "pending",
          hold: failure.kind === "permission" && !task.holdKind ? "" : undefined,
        };
      const hold = task.hold
        ? {}
        : ({ hold: `Failed: ${clip(failure.cause, 1000)}`, holdKind: "failed" } as const);
      return { ...changes, ...hold, status: "pending" };
    }
    case "release":
      return {
        status: "pending",
        note: lines(`Released unfinished. ${effect.reason}.`, location, effect.message),
      };
    case "wait":
      if (effect.for === "question") return { status: "pending" };
      return {
        status: "pending",
        hold: clip(
          lines(
            effect.reason ??
              `Its work ${job.requiresCheck ? "has passed the check" : "is unchecked"}, and waits for a review.`,
            describeLastVerdict(job),
          ),
          1000,
        ),
        result: job.phase === "done" ? undefined : job.resultSoFar,
        holdKind: "review",
      };
    case "complete": {
      const { ignored, preparedEdits } = job.work ?? {};
      const note =
        lines(
          ignored &&
            `No file changed, except for these, which git ignores: ${formatPaths(ignored)}`,
          preparedEdits &&
            `Its changes to these files of the set-up are not merged: ${formatPaths(preparedEdits)}`,
        ) || undefined;
      const isSummarized = task.subtasks.length > 0 && !(job.overview && effect.result);
      const result = isSummarized ? await summarizeSubtasks(claim) : effect.result;
      return { status: "completed", result, note };
    }
    default:
      return {};
  }
}

function describeLastVerdict(job: Job): string | undefined {
  const verdict = job.phase === "done" ? undefined : job.lastVerdict;
  if (!verdict) return undefined;
  return verdict.approved
    ? "It has changed since you approved it."
    : `You had asked: ${verdict.reason}`;
}

function toTaskFailure(
  { task }: Claim,
  { failure, attempt }: { failure: Failure; attempt: number },
): TaskFailure {
  const { kind, cause, run, output, failsOnBase } = failure;
  return {
    id: task.id,
    subject: task.subject,
    attempts: attempt,
    kind,
    cause,
    run,
    output,
    failsOnBase,
  };
}

/** Whoever waits for a parent needs to know what its parts came to. */
async function summarizeSubtasks({ list, task }: Claim): Promise<string> {
  const { tasks } = await list.list({ parent: task.id, limit: 100 });
  const share = Math.floor(maxResultCharacters / (tasks.length + 2));
  const lines = tasks.map(({ id, subject, result }) =>
    clip(`#${id} ${subject}${result ? `: ${result}` : ""}`, share),
  );
  return [(!task.branch && task.result) || "All subtasks are completed.", ...lines].join("\n");
}
