import { clip, formatIds, type TaskId } from "@tasks/core";
import type { Failure } from "../job/job.js";
import { readJob } from "../job/stored-job.js";
import { listTestChanges, type TestChange } from "../job/test-change.js";
import {
  closedBreaker,
  describeOpenBreaker,
  isOpen,
  recordFailure,
} from "../policies/circuit-breaker.js";
import type { Stop, TaskFailure } from "../summary.js";
import type { Outcome } from "./effects.js";

/** Tasks that keep splitting or blocking themselves, with none completed, would spend all night. */
const maxReleasesWithoutProgress = 25;
const quotedLines = 4;

export type CompletionMark = "unchanged" | "unchecked" | "withoutCheck" | "inPlace";

/** What came of the tasks that this worker took, and whether it should take more. */
export class Results {
  /** In the order in which they ended. */
  readonly completed = new Map<TaskId, Record<CompletionMark, boolean>>();
  readonly failures = new Map<TaskId, TaskFailure>();
  readonly testChanges = new Map<TaskId, TestChange>();
  /** Failed tasks that are not on hold. This worker does not take them again. */
  readonly #requeued = new Set<TaskId>();

  readonly #keepGoing: boolean;
  #breaker = closedBreaker;
  #releases = 0;
  #setUpFailure: Failure | undefined;

  constructor(keepGoing: boolean) {
    this.#keepGoing = keepGoing;
  }

  /** True while the failures say that more tasks would only fail too. A success can still change that. */
  get isCircuitOpen(): boolean {
    if (this.#setUpFailure && !this.#keepGoing) return true;
    return isOpen(this.#breaker) || this.#releases >= maxReleasesWithoutProgress;
  }

  /** The tasks whose holds are to be lifted, since the cause of their failure lies elsewhere. */
  get systemicFailureIds(): TaskId[] {
    return isOpen(this.#breaker) ? this.#breaker.ids : [];
  }

  record({ ending, failure, isRequeued, isolation }: Outcome): void {
    const { id, subject, unchanged = false } = ending.task;
    this.failures.delete(id);
    this.completed.delete(id);
    this.testChanges.delete(id);
    if (ending.kind === "completed" || ending.kind === "review")
      for (const change of listTestChanges([ending.task])) this.testChanges.set(id, change);
    if (ending.kind === "completed")
      this.completed.set(id, {
        unchanged,
        unchecked: ending.unchecked,
        withoutCheck: !ending.unchecked && !readJob(ending.task)?.requiresCheck,
        inPlace: !isolation,
      });
    if (ending.kind === "failed") this.failures.set(id, ending.failure);
    if (ending.kind === "released") this.#releases++;
    if (failure?.isSetUp) this.#setUpFailure = failure;
    if (isRequeued) this.#requeued.add(id);
    if (ending.kind === "completed" || ending.kind === "review")
      [this.#breaker, this.#releases] = [closedBreaker, 0];
    if (failure && !this.#keepGoing)
      this.#breaker = recordFailure(this.#breaker, { id, subject }, failure);
  }

  /** Why the worker could not finish, if the cause lies outside the tasks. */
  describeStop(): Stop | undefined {
    const spared = [...new Set([...this.#requeued, ...this.systemicFailureIds])];
    const failures = [...this.#requeued].flatMap((id) => this.failures.get(id) ?? []);
    const find = (kind: TaskFailure["kind"]): TaskFailure | undefined =>
      failures.find((failure) => failure.kind === kind);
    if (find("permission")) {
      const message =
        "The worker stopped because the agent has no permission to edit files. Give it one with --allow edit. No task is on hold for that.";
      return { reason: "refused", message, spared };
    }
    const unusable = find("agent");
    if (unusable)
      return {
        reason: "failing",
        message: `${unusable.cause}\nNo task is on hold for that.`,
        spared,
      };
    if (this.#setUpFailure)
      return {
        reason: "failing",
        message: describeSetUpFailure(this.#setUpFailure),
        spared,
        output: quoteOutput(this.#setUpFailure),
      };
    if (failures.length > 0) {
      const message = `The worker could not go on with ${formatIds([...this.#requeued])}. The work is kept, and no task is on hold for that.`;
      return { reason: "error", message, spared };
    }
    if (isOpen(this.#breaker))
      return {
        reason: "failing",
        message: describeOpenBreaker(this.#breaker),
        spared,
        output: quoteOutput(this.#breaker.failure),
      };
    if (!this.isCircuitOpen) return undefined;
    return {
      reason: "failing",
      message: `The worker stopped because ${this.#releases} tasks in a row were split or blocked, and none was completed.`,
    };
  }
}

/** An agent's output is its conversation, so its error says more. */
function quoteOutput(failure: Failure | undefined): string | undefined {
  const lines = (failure?.isAgent ? failure.cause : failure?.output)?.split("\n");
  return lines
    ?.filter((line) => line.trim())
    .slice(-quotedLines)
    .map((line) => clip(line, 200))
    .join("\n");
}

function describeSetUpFailure({ kind, isMissingCommand }: Failure): string {
  const cause =
    kind === "check"
      ? "the check needs a program that is not found, with or without a task's work. Install it, or name the command that does with --prepare"
      : `the set-up ${isMissingCommand ? "needs a program that is not found" : "keeps failing"}, and no task's work is the cause. Fix that, or give --prepare COMMAND or --no-prepare`;
  return `The worker stopped because ${cause}. No try was used, and no task is on hold for that.`;
}
