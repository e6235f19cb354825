import type { ActiveJob } from "../job/job.js";
import { checkInPlace } from "./check.js";
import { commit } from "./commit.js";
import { isIsolated, type Progressing, type StepContext } from "./context.js";
import { execute } from "./execute.js";
import { reviewPlan } from "./final-review.js";
import { guard } from "./guard.js";
import { prepare } from "./prepare.js";
import { waitInQueue } from "./queue.js";
import { review } from "./review.js";
import { setUpWorkspace } from "./workspace.js";

/** Runs the step for a job's phase. Every step is safe to repeat. */
export async function* runPhase(job: ActiveJob, context: StepContext): Progressing {
  switch (job.phase) {
    case "workspace":
      return setUpWorkspace(job, context);
    case "prepare":
      return prepare(job, context);
    case "execute":
      return yield* execute(job, context);
    case "final_review":
      return isIsolated(context) ? yield* reviewPlan(job, context) : { kind: "workspace_lost" };
    case "queued":
    case "check":
      return yield* isIsolated(context) ? waitInQueue(job, context) : checkInPlace(job, context);
    default:
      if (!isIsolated(context)) return { kind: "workspace_lost" };
      if (job.phase === "guard") return guard(job, context);
      return job.phase === "commit" ? commit(job, context) : yield* review(job, context);
  }
}
