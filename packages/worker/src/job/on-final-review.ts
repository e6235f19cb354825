import { clip } from "@tasks/core";
import type { FinalOutcome, Situation, Transition } from "./events.js";
import type { JobIn } from "./job.js";
import { finish, setUp, submit } from "./next-phase.js";
import { fail } from "./on-failure.js";
import { pauseAgent } from "./on-turn.js";

// Part of the reducer: what follows the comparison of a plan's goal with its whole change.

const maxGapRounds = 2;

export function onFinalReview(
  reviewed: JobIn<"final_review">,
  reported: FinalOutcome,
  situation: Situation,
): Transition {
  // Only a review that finds the goal met stands for what it has seen.
  const job = { ...reviewed, seen: undefined };
  if (situation.isCompleted) return finish(job, situation);
  // An agent may add subtasks itself, with the command line, and those rounds are bounded too.
  const hasAdded = situation.suspension?.kind === "blocked" && reported.kind === "goal_met";
  const outcome: FinalOutcome = hasAdded ? { kind: "gaps", tasks: [] } : reported;
  // The branch may have moved by the next review, so each starts from its tip.
  const again = setUp(job, {}, "merge", situation);
  switch (outcome.kind) {
    case "interrupted":
      return { job: again };
    case "limited":
      return (
        pauseAgent(again, "execute", outcome, situation) ?? fail(job, outcome.failure, situation)
      );
    case "failed":
      return fail(job, outcome.failure, situation);
    case "goal_met": {
      if (!job.work) return { job: again };
      const { title, summary } = outcome;
      const overview = { head: job.work.head, title, summary };
      return submit({ ...reviewed, overview, gapRounds: undefined }, summary, situation);
    }
    case "gaps": {
      const { tasks } = outcome;
      const gapRounds = (job.gapRounds ?? 0) + 1;
      if (gapRounds < maxGapRounds)
        return { job: { ...again, gapRounds }, effect: { kind: "add_subtasks", tasks } };
      const missing = clip(tasks.map(({ subject }) => subject).join("; "), 1000);
      const question = `The final review has found gaps twice, and added tasks for them${missing && `: ${missing}`}. Should they be done? Edit or delete the tasks as you like, and answer to go on.`;
      return { job: { ...again, gapRounds: 0 }, effect: { kind: "add_subtasks", tasks, question } };
    }
  }
}
