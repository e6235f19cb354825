import { type Change, createLandingId, formatPaths, mergeChange } from "@tasks/git";
import { isAgent } from "../executor.js";
import type { JobEvent, QueueEvent } from "../job/events.js";
import { type Failure, getTestChange, hasChange, type JobIn, type Work } from "../job/job.js";
import { mayLand } from "../job/next-phase.js";
import { buildCommitMessage } from "../landing/commit-messages.js";
import { type Candidate, checkCommit } from "../landing/landing-queue.js";
import { findOwnLanding } from "../landing/task-presence.js";
import type { Merge } from "../merge-queue/merge-queue.js";
import { checkBlockers } from "./blockers.js";
import { beforeLand, isWithdrawn } from "./check.js";
import { findWorkspace, type IsolatedContext, type Progressing } from "./context.js";
import { locateHead, restoreEarlierTests, scanWork } from "./guard.js";
import { toPrepareFailed } from "./prepare.js";
import { getPushedCommit, mergeUpdate } from "./update-branch.js";

type Job = JobIn<"queued" | "check">;

/** Waits in the merge queue until the work has landed, or has been turned back. */
export async function* waitInQueue(job: Job, context: IsolatedContext): Progressing {
  const { claim, profile, isolation, emit, warn } = context;
  const { branch, base, queue, follower } = isolation;
  const { task, signal } = claim;
  const { work } = job;
  if (!work) return { kind: "workspace_lost" };
  findWorkspace(context)?.releaseInstalls();
  const isHere =
    !(hasChange(work) || work.update?.rebuild) || !(job.mayHaveLanded || branch.remote);
  const head = isHere ? work.head : await locateHead(context, work);
  if (job.mayHaveLanded) {
    const landing = await findOwnLanding(branch.repository, job, (await base.read()).tip);
    return landing
      ? { kind: "landed", landing }
      : head
        ? { kind: "not_landed" }
        : { kind: "workspace_lost" };
  }
  if (!head) return { kind: "workspace_lost" };
  if (job.requiresCheck && !profile.check)
    warn(
      `An earlier worker checked #${task.id}. This one has no check, and merges it without one.`,
    );

  const merge = await prepareMerge(job, context, work, head);
  const isDryRun = !mayLand(job);
  let onCheck = (): void => {};
  const checking = new Promise<undefined>((resolve) => {
    onCheck = () => resolve(undefined);
  });
  let mergedOnto = work.base;
  let earlierFailure: Failure | undefined;
  const candidate: Candidate = {
    ...{ task: claim, check: profile.check, onCheck },
    merge(onto) {
      mergedOnto = onto;
      return merge(onto);
    },
    // Tests may have landed since the guard ran. If nothing has, these checks have passed and are skipped.
    async checkEarlierTests(run) {
      const isJudged = getTestChange(job)?.earlierTests === "failed";
      if (isJudged || !hasChange(work) || mergedOnto === work.base) return undefined;
      const { commits } = await restoreEarlierTests(context, { ...work, head }, mergedOnto);
      let failure: Failure | undefined;
      for (const commit of commits) failure ??= await run(commit);
      earlierFailure = failure ?? earlierFailure;
      return failure;
    },
    async beforeLand(commit, onto) {
      if (isDryRun) return (await isWithdrawn(job, context)) ? { kind: "skipped" } : undefined;
      const refusal = await beforeLand(job, context, commit);
      if (!refusal && work.update && commit !== onto && !getPushedCommit(context))
        await follower.recordUpdate(onto, commit, work.update.baseCommit);
      return refusal;
    },
  };
  emit({ kind: "step", task, step: "merge" });
  const batchKey = work.update ? undefined : JSON.stringify(profile.check ?? "");
  const submitted = queue.submit({ work: candidate, batchKey, isDryRun, signal });
  if (!(await Promise.race([submitted, checking]))) yield { kind: "check_started" };
  const event = await submitted;
  if (event.kind === "failed" && event.failure === earlierFailure && !event.failure.isFinal)
    return { kind: "earlier_tests_failed" };
  return event.kind === "failed" && /^(?:check|prepare)$/.test(event.failure.kind)
    ? explainFailure(job, context, head, event)
    : event;
}

/** Writes the commit messages, and returns the function that merges the work with a commit. */
async function prepareMerge(
  job: Job,
  context: IsolatedContext,
  work: Work,
  head: string,
): Promise<Candidate["merge"]> {
  const { claim, isolation } = context;
  const { branch } = isolation;
  const { task } = claim;
  // The branch may have been rebuilt or deleted since the task started, and its old commits pruned.
  const findMissing = async (onto: string) =>
    task.blockerResults.length + task.subtasks.length > 0 &&
    !(await branch.repository.isAncestor(work.base, onto).catch(() => false)) &&
    checkBlockers(context, onto);
  if (!hasChange(work) && !work.update)
    return async (onto) => (await findMissing(onto)) || { kind: "merged", commit: onto };
  // A command's output is not written for a history, and may hold anything.
  const body = job.resultSoFar ?? "";
  const message = await buildCommitMessage(
    isolation.redact,
    (!work.update && work.title) || task.subject,
    body,
    `Task-Id: ${task.id}`,
  );
  const change: Change = {
    id: createLandingId(job.nonce, work.head),
    base: work.base,
    head,
    message,
  };
  const included: Change[] = [];
  for (const each of work.included ?? [])
    included.push({
      ...each,
      message: await buildCommitMessage(isolation.redact, each.title, "", `Task-Id: ${each.task}`),
      // This work has since removed what the scan finds in its parent's.
      isFolded: (await scanWork(context, each)).length > 0,
    });

  return async (onto): Promise<Merge> => {
    if (work.update) return mergeUpdate(context, work.update, change, onto);
    const merge = (await findMissing(onto)) || (await mergeChange(branch, change, included, onto));
    if (merge.kind === "blockers_missing" || (merge.kind === "merged" && merge.landing))
      return merge;
    // A worker that lost its claim while it pushed may have landed this very work since.
    const landing = await findOwnLanding(branch.repository, job, onto);
    return landing && landing.from === undefined
      ? { kind: "merged", commit: onto, landing }
      : merge;
  };
}

/** Finds out whether the work is to blame for a failed check. */
async function explainFailure(
  job: Job,
  context: IsolatedContext,
  head: string,
  { failure, onto }: Extract<QueueEvent, { kind: "failed" }>,
): Promise<JobEvent> {
  const { claim, profile, retries, isolation } = context;
  const { work } = job;
  const canCompare = onto !== undefined && !failure.isFinal;
  const hasMoved = canCompare && hasChange(work) && !work.update && onto !== work.base;
  if (failure.kind === "prepare") {
    const others = { base: onto, alone: hasMoved ? head : undefined };
    return toPrepareFailed(
      job,
      context,
      failure,
      hasChange(work) || work?.update ? others : undefined,
    );
  }
  const check = (commit: string): Promise<QueueEvent> =>
    checkCommit(
      isolation.queue,
      commit,
      { task: claim, check: profile.check, step: "baseline" },
      claim.signal,
    );
  const passesAlone = hasMoved && (await check(head)).kind === "passed";
  // A branch that has just passed the check needs no second look before an agent is told.
  const needsBaseline =
    job.attempt > retries ||
    failure.isMissingCommand ||
    (isAgent(profile.executor) && !isolation.queue.isHealthy);
  const baseline = canCompare && !passesAlone && needsBaseline ? await check(onto) : undefined;
  const onBase =
    baseline?.kind === "failed" && baseline.failure.kind === "check" ? baseline.failure : undefined;
  const failsOnBase = onBase && true;
  if (claim.signal.aborted) return { kind: "skipped" };
  const causes = [
    failure.cause,
    passesAlone && "It passes without the work that has landed since this task began",
    failsOnBase && "It also fails without this task's work",
    work?.ignored &&
      `Git ignores these new files, so the check ran without them: ${formatPaths(work.ignored)}`,
    work?.preparedEdits &&
      `The set-up makes these files, so the check ran without the changes to them: ${formatPaths(work.preparedEdits)}`,
  ];
  const explained = {
    ...failure,
    isMissingCommand: failure.isMissingCommand && onBase?.isMissingCommand,
    cause: causes.filter(Boolean).join(". "),
    failsOnBase,
    maybeSystemic: failsOnBase,
  } as const;
  return passesAlone && onto
    ? { kind: "failed_together", failure: explained, onto }
    : { kind: "failed", failure: explained };
}
