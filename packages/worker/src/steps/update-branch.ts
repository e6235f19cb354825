import {
  type Change,
  continueManualRebuild,
  createLandingId,
  type ManualUpdate,
  type MergeRequest,
  mergeManualUpdate,
  type Repository,
  startManualUpdate,
  type Update,
} from "@tasks/git";
import { mergesCommitKey } from "../job/admit.js";
import type { JobEvent } from "../job/events.js";
import { type ActiveJob, getJudgedBase, hasChange, type Work } from "../job/job.js";
import { getPromptData } from "../job/next-phase.js";
import { buildCommitMessage } from "../landing/commit-messages.js";
import type { Merge } from "../merge-queue/merge-queue.js";
import type { IsolatedContext } from "./context.js";

// What differs for a task that brings the integration branch up to date with its base.

/** The work that a workspace starts from, and what is merged into it. */
export interface Start {
  work: Work;
  merge: MergeRequest;
}

/** `isInPlace`: the job's workspace has the files of `own`. */
export async function chooseUpdateStart(
  job: ActiveJob,
  context: IsolatedContext,
  own: Work | undefined,
  isInPlace: boolean,
): Promise<Start | JobEvent> {
  const { claim, isolation } = context;
  const { base, branch } = isolation;
  const { tip } = await base.read();
  const needed = await findNeededUpdate(context, tip);
  if (!needed) return { kind: "landed" };
  const { plan, commit: latest, name } = needed;

  const isUnusable =
    (own?.hasProblems && !isInPlace) ||
    (own?.update && (await isOutdated(branch.repository, own.update, latest)));
  let work = isUnusable ? undefined : own;
  const { rebuild, baseCommit = latest } = work?.update ?? {};
  let next = work?.update ? undefined : plan;
  if (work && rebuild && !isInPlace && isCleared(job)) {
    const message = await buildCommitMessage(
      context.isolation.redact,
      claim.task.subject,
      "",
      `Task-Id: ${claim.task.id}`,
    );
    const change = { ...work, id: createLandingId(job.nonce, work.head), message };
    const rest = await continueManualRebuild(base, rebuild, change, tip);
    if (rest.kind !== "unresolved" && rest.kind !== "current") next = rest;
  }
  if (next || !work) {
    const earlier = work && rebuild && { base: getJudgedBase(work), head: work.head };
    const started = await startManualUpdate(base, next ?? plan, tip, baseCommit, earlier);
    work = { ...started.work, update: started.update };
  }

  const onto = work.update?.rebuild?.onto;
  if (onto) return { work, merge: { onto, name, mergeBase: work.base } };
  const hasBase = await branch.repository.isAncestor(baseCommit, work.head);
  return { work, merge: hasBase ? { onto: tip, name: branch.name } : { onto: baseCommit, name } };
}

/** Whether the work passed the guard and was not rejected. Once a rebuild commits it, it stays in the history. */
function isCleared(job: ActiveJob): boolean {
  if (!hasChange(job.work)) return true;
  const { feedback } = getPromptData(job);
  const isRejected = feedback?.kind === "failure" && feedback.failure.kind === "review";
  return job.guard?.head === job.work.head && !isRejected;
}

export async function mergeUpdate(
  context: IsolatedContext,
  update: ManualUpdate,
  change: Change,
  onto: string,
): Promise<Merge> {
  // The user may have put things right meanwhile.
  const needed = await findNeededUpdate(context, onto);
  const { base, branch } = context.isolation;
  return needed && !(await isOutdated(branch.repository, update, needed.commit))
    ? mergeManualUpdate(base, update, change, onto)
    : { kind: "merged", commit: onto };
}

/** The commit that the task merges in place of the base, if there is one. */
export function getPushedCommit({ claim }: IsolatedContext): string | undefined {
  const commit = claim.task.metadata?.[mergesCommitKey];
  return typeof commit === "string" && /^[0-9a-f]{40,64}$/.test(commit) ? commit : undefined;
}

/** What the task has to bring into `tip`, and how. Undefined if `tip` has it. */
async function findNeededUpdate(
  context: IsolatedContext,
  tip: string,
): Promise<
  { commit: string; name: string; plan: Exclude<Update, { kind: "current" }> } | undefined
> {
  const { base, branch, follower } = context.isolation;
  const pushed = getPushedCommit(context);
  if (pushed) {
    if (await branch.repository.isAncestor(pushed, tip)) return undefined;
    return {
      commit: pushed,
      name: "pushed-commits",
      plan: { kind: "merge_conflict", files: [] },
    };
  }
  const { base: commit } = await base.read();
  const plan = commit && (await follower.plan(tip, commit));
  return plan && plan.kind !== "current" ? { commit, name: base.name ?? "", plan } : undefined;
}

/** Whether the user has since removed, from the base, the commit that the update would bring in. */
async function isOutdated(
  repository: Repository,
  { baseCommit }: ManualUpdate,
  latest: string,
): Promise<boolean> {
  return (
    !(await repository.resolve(baseCommit)) || !(await repository.isAncestor(baseCommit, latest))
  );
}
