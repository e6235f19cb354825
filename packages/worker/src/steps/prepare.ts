import { prepareCheckout } from "../checks/prepare.js";
import { runCheck } from "../checks/run-check.js";
import type { JobEvent } from "../job/events.js";
import type { ActiveJob, Failure, JobIn } from "../job/job.js";
import { findWorkspace, type StepContext } from "./context.js";

export async function prepare(job: JobIn<"prepare">, context: StepContext): Promise<JobEvent> {
  const { claim, slot, isolation } = context;
  const workspace = findWorkspace(context);
  if (isolation && !workspace) return { kind: "workspace_lost" };
  const failure = await prepareCheckout(context, workspace, {
    tasks: [claim],
    slot,
    signal: claim.signal,
  });
  claim.signal.throwIfAborted();
  if (!failure) return { kind: "prepared" };
  const { base, head } = workspace?.checkpoint ?? {};
  return toPrepareFailed(job, context, failure, base === head ? undefined : { base });
}

/**
 * Finds out what a failed preparation does on other files. `work` has the commit that the work was
 * put on and, if that has moved since, the work by itself. It is absent if there is no work,
 * and `unknown` if the files are not ones that could land.
 */
export async function toPrepareFailed(
  job: ActiveJob,
  context: StepContext,
  failure: Failure,
  given?: { base?: string; alone?: string } | "unknown",
): Promise<JobEvent> {
  const { claim, history, emit } = context;
  const { signal, task } = claim;
  const work = given === "unknown" ? undefined : given;
  const passes = async (commit: string): Promise<boolean> =>
    !(await runCheck(context, { commit, tasks: [claim], signal }));
  const hasPassedBefore = history.hasPrepared;
  // Most first failures are the network's, and the next try settles those.
  const isWorthComparing = !failure.isFinal && (job.counters.prepares || failure.isMissingCommand);
  let passesWithoutWork = given === undefined ? false : undefined;
  if (work?.base && isWorthComparing) passesWithoutWork = await passes(work.base);
  const passesAlone = passesWithoutWork && work?.alone && (await passes(work.alone));
  if (signal.aborted) return { kind: "skipped" };
  emit({ kind: "notice", message: `#${task.id}: ${failure.cause} (run ${failure.run}).` });
  const failsTogetherWith = passesAlone ? work.base : undefined;
  return { kind: "prepare_failed", failure, passesWithoutWork, failsTogetherWith, hasPassedBefore };
}
