import type { Situation, Transition } from "./events.js";
import { getTestChange, type JobIn, type StoredTestChange } from "./job.js";
import { enter, getTestJudge, submit } from "./next-phase.js";

// Part of the reducer: who decides on work that has changed what counts as right.

export function onGuarded(
  job: JobIn<"guard">,
  found: StoredTestChange | undefined,
  situation: Situation,
): Transition {
  const { testChanges = "review", isAgent } = situation;
  // A command is the user's own. A session shows that an earlier worker's agent did the work.
  const isAgentsWork =
    isAgent || job.session !== undefined || job.work?.included?.some(({ isByAgent }) => isByAgent);
  const needsVerdict = found?.earlierTests === "failed" && isAgentsWork && testChanges !== "report";
  const judge = testChanges === "ask" ? "person" : "reviewer";
  const testChange = found && ({ ...found, judge: needsVerdict ? judge : undefined } as const);
  const guard = job.work && { head: job.work.head, testChange };
  return submit({ ...job, guard }, job.result, situation);
}

/** The work has passed its check but may not land yet. No reviewer is paid for work that fails. */
export function onPassed(job: JobIn<"queued" | "check">, situation: Situation): Transition {
  const inReview = enter(job, { phase: "review", result: job.result });
  const judge = getTestJudge(job);
  if (judge === "reviewer" && (situation.isAgent || situation.hasReviewer))
    return { job: inReview };
  const reason = judge && describeWait(job);
  return { job: inReview, effect: { kind: "wait", for: "review", reason } };
}

export function describeWait(job: JobIn<"queued" | "check" | "review">): string {
  const [first, count] = [getTestChange(job)?.files[0]?.path, getTestChange(job)?.fileCount ?? 0];
  const files = count > 1 ? `${first} and ${count - 1} more` : first;
  return `The work changes ${files}, and the earlier tests fail on it.`;
}
