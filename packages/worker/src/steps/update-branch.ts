import {
  type Change,
  continueManualRebuild,
  createLandingId,
  type MergeRequest,
  mergeManualUpdate,
  startManualUpdate,
} from "@tasks/git";
import type { JobEvent } from "../job/events.js";
import type { ActiveJob, Work } from "../job/job.js";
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
  { claim, isolation }: IsolatedContext,
  own: Work | undefined,
  isInPlace: boolean,
): Promise<Start | JobEvent> {
  const { base, branch, follower } = isolation;
  const { tip, base: latest } = await base.read();
  const plan = latest && (await follower.plan(tip, latest));
  if (!plan || plan.kind === "current") return { kind: "landed" };

  let work = own?.hasProblems && !isInPlace ? undefined : own;
  const { rebuild, baseCommit = latest } = work?.update ?? {};
  let next = work?.update ? undefined : (plan as Parameters<typeof startManualUpdate>[1]);
  if (work && rebuild && !isInPlace) {
    const message = await buildCommitMessage(claim.task.subject, "", `Task-Id: ${claim.task.id}`);
    const change = { ...work, id: createLandingId(job.nonce, work.head), message };
    const rest = await continueManualRebuild(base, rebuild, change, tip);
    if (rest.kind !== "unresolved" && rest.kind !== "current") next = rest;
  }
  if (next || !work) {
    const started = await startManualUpdate(base, next ?? plan, tip, baseCommit);
    work = { ...started.work, update: started.update };
  }

  const name = base.name ?? "";
  const onto = work.update?.rebuild?.onto;
  if (onto) return { work, merge: { onto, name, mergeBase: work.base } };
  const hasBase = await branch.repository.isAncestor(baseCommit, work.head);
  return { work, merge: hasBase ? { onto: tip, name: branch.name } : { onto: baseCommit, name } };
}

export async function mergeUpdate(
  { isolation }: IsolatedContext,
  update: NonNullable<Work["update"]>,
  change: Change,
  onto: string,
): Promise<Merge> {
  const { base, follower } = isolation;
  const { base: latest } = await base.read();
  // The user may have put things right meanwhile.
  const isNeeded = latest && (await follower.plan(onto, latest)).kind !== "current";
  return isNeeded
    ? mergeManualUpdate(base, update, change, onto)
    : { kind: "merged", commit: onto };
}
