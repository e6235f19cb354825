import { clip, type JobUpdate, type TaskId } from "@tasks/core";
import { formatPaths } from "@tasks/git";
import type { StepContext } from "../context.js";
import type { Ending } from "../events.js";
import { maxResultCharacters } from "../executors/runs.js";
import type { TaskFailure } from "../summary.js";
import type { Effect } from "./events.js";
import type { Failure } from "./job.js";
import { getRecordedResult } from "./updates.js";

/** How a claim ended, with what the scheduler needs to know of it. */
export interface Outcome {
  ending: Ending;
  unblocked?: TaskId[];
  failure?: Failure;
  /** The failed task is not on hold, since it is not to blame. */
  isRequeued?: boolean;
  /** This worker cannot do the task, and has left it as it was. */
  isSkipped?: boolean;
  /** An error that no other task would get past either. */
  fatal?: unknown;
}

/** Stores the job with what the effect says of its task. Returns the outcome if the claim has ended. */
export async function applyEffect(
  context: StepContext,
  effect: Effect,
  began: number,
): Promise<Outcome | undefined> {
  const { worker, claim, job } = context;
  const completed = (unchecked: boolean): Ending => ({
    kind: "completed",
    task: claim.task,
    unchecked,
    durationMs: worker.clock.now() - began,
  });
  const wasCompleted = claim.status === "completed";
  const saved =
    claim.status === "lost"
      ? undefined
      : await claim.save({ job, ...(await describeChanges(context, effect)) });
  const { task } = claim;
  if (claim.status === "completed" || wasCompleted) return { ending: completed(true) };
  if (!saved) return { ending: { kind: "lost", task } };

  switch (effect.kind) {
    case "pause":
    case "note":
      return undefined;
    case "retry":
      worker.emit({ kind: "retrying", task, failure: toTaskFailure(context, effect) });
      worker.emit({ kind: "attempt", task, attempt: job.attempt });
      return undefined;
    case "complete":
      return { ending: completed(false), unblocked: saved.unblocked };
    case "fail":
      return {
        ending: { kind: "failed", task, failure: toTaskFailure(context, effect) },
        failure: effect.failure,
        isRequeued: !effect.hold,
      };
    case "release":
      return { ending: { kind: "released", task, reason: effect.reason } };
    case "wait":
      return { ending: { kind: effect.for, task } };
  }
}

async function describeChanges(
  context: StepContext,
  effect: Effect,
): Promise<Omit<JobUpdate, "job">> {
  const { claim, job } = context;
  const { task } = claim;
  if (claim.status === "completed") return {};
  const lines = (...parts: (string | undefined)[]): string => parts.filter(Boolean).join("\n");
  switch (effect.kind) {
    case "pause":
      return {};
    case "note":
      return { note: lines(effect.text, describeWorkLocation(context)) };
    case "retry":
    case "fail": {
      const { failure, attempt } = effect;
      const isFree = effect.kind === "retry" && attempt === job.attempt;
      const headline = isFree ? `Attempt ${attempt} goes on` : `Attempt ${attempt} failed`;
      const run = failure.run ? ` (run ${failure.run})` : "";
      const note = lines(
        `${headline}${run}: ${failure.cause}`,
        effect.kind === "fail" || job.restart ? describeWorkLocation(context) : undefined,
        failure.output,
      );
      // A result that the failed turn recorded is no longer true.
      const changes = { note, result: getRecordedResult(task, job) ? "" : undefined };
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
        note: lines(
          `Released unfinished. ${effect.reason}.`,
          describeWorkLocation(context),
          effect.message,
        ),
      };
    case "wait":
      if (effect.for === "question") return { status: "pending" };
      return {
        status: "pending",
        hold: clip(effect.reason ?? "Its work has passed the check, and waits for a review", 1000),
        holdKind: "review",
      };
    case "complete": {
      const note =
        job.ignored &&
        `No file changed, except for these, which git ignores: ${formatPaths(job.ignored)}`;
      const result = task.subtasks.length > 0 ? await summarizeSubtasks(context) : effect.result;
      return { status: "completed", result, note };
    }
  }
}

function describeWorkLocation({ worker, claim, job }: StepContext): string | undefined {
  if (!worker.isolation || !job.head || job.head === job.base) return undefined;
  return `Its work is kept on the branch ${worker.isolation.branch.getKeptBranch(claim.task.id, job.head)}.`;
}

function toTaskFailure(
  { claim }: StepContext,
  { failure, attempt }: { failure: Failure; attempt: number },
): TaskFailure {
  const { kind, cause, run, output, failsOnBase } = failure;
  return {
    id: claim.task.id,
    subject: claim.task.subject,
    attempts: attempt,
    kind,
    cause,
    run,
    output,
    failsOnBase,
  };
}

/** Whoever waits for a parent needs to know what its parts came to. */
async function summarizeSubtasks({ claim }: StepContext): Promise<string> {
  const { tasks } = await claim.list.list({ parent: claim.task.id, limit: 100 });
  const share = Math.floor(maxResultCharacters / (tasks.length + 2));
  const lines = tasks.map(({ id, subject, result }) =>
    clip(`#${id} ${subject}${result ? `: ${result}` : ""}`, share),
  );
  return [claim.task.result ?? "All subtasks are completed.", ...lines].join("\n");
}
