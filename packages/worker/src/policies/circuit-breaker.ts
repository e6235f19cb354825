import { formatIds, type TaskId } from "@tasks/core";
import type { Failure } from "../job/job.js";

/** The latest failures in a row that seem to have one cause outside the tasks. */
export interface Breaker {
  signature?: string;
  ids: TaskId[];
  failure?: Failure;
}

export const closedBreaker: Breaker = { ids: [] };

const threshold = 3;

export function recordFailure(
  breaker: Breaker,
  task: { id: TaskId; subject: string },
  failure: Failure,
): Breaker {
  if (!failure.maybeSystemic) return breaker;
  const signature = failure.failsOnBase ? "base" : getErrorSignature(task.subject, failure);
  // Once it is open, the tasks that were still running join the series whatever they say.
  if (signature !== breaker.signature && !isOpen(breaker)) {
    return { signature, failure, ids: [task.id] };
  }
  return { ...breaker, ids: [...breaker.ids, task.id] };
}

/** While it is open, the worker takes no more tasks. */
export function isOpen({ ids }: Breaker): boolean {
  return ids.length >= threshold;
}

export function describeOpenBreaker({ ids, failure }: Breaker): string {
  const tasks = formatIds(ids);
  const cause = failure?.failsOnBase
    ? `the check also fails without the work of ${tasks}. Fix the check or the branch`
    : failure?.kind === "check"
      ? `the check failed in the same way for ${tasks}. It may have been failing before them`
      : failure?.kind === "prepare"
        ? `the preparation failed in the same way for ${tasks}`
        : `${tasks} all failed at once and in the same way. The cause is likely a login, a quota or the command itself`;
  return `The worker stopped because ${cause}. These tasks are not on hold.`;
}

/** Leaves out what differs from one time to the next: the subject, ids, counts and times. */
function getErrorSignature(subject: string, { cause, output = "", isAgent }: Failure): string {
  // An agent's output differs every time, while a command's exit code alone says little.
  return (isAgent ? cause : `${cause}\n${output}`)
    .split(/\s+/)
    .filter((word) => !/\d/.test(word))
    .map((word) => word.replace(/^\W+|\W+$/g, ""))
    .filter((word) => !subject.includes(word))
    .join(" ");
}
