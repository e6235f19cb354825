import type { Situation, Transition } from "./events.js";
import type { JobIn, StoredTestChange } from "./job.js";
import { submit } from "./next-phase.js";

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
