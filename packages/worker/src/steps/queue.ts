import { formatPaths } from "@tasks/git";
import { commandText } from "@tasks/runtime";
import type { Isolation, StepContext } from "../context.js";
import type { JobEvent } from "../job/events.js";
import { mayLand } from "../job/next-phase.js";

/** Waits in the merge queue until the work has landed, or has been turned back. */
export async function waitInQueue(
  context: StepContext,
  { branch, queue }: Isolation,
): Promise<JobEvent> {
  const { worker, claim, job, profile } = context;
  if (context.mayHaveLanded) {
    if (job.head !== job.base && !(await branch.findSavedWork(claim.task.id, job)))
      return { kind: "workspace_lost" };
    const commit = await branch.findLanding(job);
    if (commit) return { kind: "landed", commit };
  }
  context.mayHaveLanded = true;
  if (job.wasChecked && !profile.check) {
    worker.warn(
      `An earlier worker checked #${claim.task.id}. This one has no check, and merges it without one.`,
    );
  }

  worker.emit({ kind: "step", task: claim.task, step: "merge" });
  const event = await queue.submit({
    work: context,
    checkKey: profile.check ? commandText(profile.check) : "",
    isDryRun: !mayLand(job),
    checksBase: job.attempt > worker.options.retries,
    signal: claim.signal,
  });
  if (event.kind !== "failed" || event.failure.kind === "hook") return event;
  const { failure } = event;
  const causes = [
    failure.cause,
    failure.failsOnBase && "It also fails without this task's work",
    job.ignored &&
      `Git ignores these new files, so the check ran without them: ${formatPaths(job.ignored)}`,
  ];
  // A preparation that fails on the merged files is the work's failure, to be repaired like a check's.
  return {
    kind: "failed",
    failure: { ...failure, kind: "check", cause: causes.filter(Boolean).join(". ") },
  };
}
