import type { Task } from "@tasks/core";
import { IntegrationBranch, type Repository } from "@tasks/git";
import { listPulls, type Pull } from "@tasks/github";
import { isThisMachine } from "@tasks/process";
import { WorkError } from "../errors.js";
import { recordPulls } from "../github/refresh.js";
import { readJob } from "../job/stored-job.js";
import { listLanded, publish } from "../pull-request/publish.js";
import { describePlan } from "../report/describe-plan.js";
import { type CiWatch, judgeCi } from "./ci.js";
import { type FollowContext, type PlanState, readPlanState } from "./context.js";
import { mergePushedCommits } from "./pushed-commits.js";
import { addRepairs } from "./repairs.js";
import { followReviews } from "./reviews.js";

/** Why a plan is being looked at, and what the worker remembers of its CI. */
export interface Visit {
  /** Its tasks have changed since the last look. */
  isChanged: boolean;
  /** Its issue or its pull request may have. */
  isDue: boolean;
  /** The worker is ending, so what has landed is published and nothing is started. */
  isLast: boolean;
  memory: { ci?: CiWatch; awaitsCi?: boolean };
}

/** It creates nothing, unlike `Branches.open`. */
export function getBranch(
  { worker, remote }: FollowContext,
  { plan, tasks }: PlanState,
): IntegrationBranch {
  const place = describePlan(plan, tasks);
  const repository = worker.shared.repository as Repository;
  return new IntegrationBranch(repository, place.branch, place.remote ? remote : undefined);
}

/** The plan's pull request, in any state. */
export async function findPull(
  context: FollowContext,
  state: PlanState,
): Promise<Pull | undefined> {
  const head = context.getHead(getBranch(context, state).name);
  return choosePull(state, await listPulls(context.github, head));
}

/** Another list may have used the branch's name, before the issue got its present label. */
function choosePull({ record }: PlanState, pulls: Pull[]): Pull | undefined {
  return (
    pulls.find(({ state }) => state === "open") ??
    pulls.find(
      ({ number, closed_at }) =>
        number === record.pull?.number || (closed_at ?? "") >= (record.issue?.labelledAt ?? ""),
    )
  );
}

/** Pushes the work that has landed, unless there is none or the pull request has been closed. */
export async function publishWork(
  context: FollowContext,
  target: { branch: IntegrationBranch; plan?: Task },
  isFinal: (earlier: Pull[]) => boolean,
): Promise<void> {
  const { list, notice } = context;
  try {
    const pull = await publish({ list, connection: context, ...target, unattended: { isFinal } });
    const name = `${pull.isDraft ? "draft " : ""}pull request of ${target.plan ? `the plan #${target.plan.id}` : target.branch.name}`;
    if (pull.outcome === "created") notice(`Opened the ${name}: ${pull.url}`);
    if (pull.outcome === "updated") notice(`Updated the ${name}: ${pull.url}`);
  } catch (error) {
    if (!(error instanceof WorkError && error.code === "no_work")) throw error;
  }
}

/** Takes a branch that the user has deleted here from its open pull request. False if another machine has it. */
async function restoreBranch(
  { remote }: FollowContext,
  { tasks }: PlanState,
  branch: IntegrationBranch,
): Promise<boolean> {
  const machine = listLanded(tasks).map(readJob).at(-1)?.place.machine;
  const [theirs] = isThisMachine(machine ?? "") ? await remote.fetchBranches([branch.name]) : [];
  return theirs !== undefined && branch.advance(undefined, theirs);
}

/** For a plan with no work under way: publishes what has landed, and turns what has happened into subtasks. */
export async function followPull(
  context: FollowContext,
  state: PlanState,
  open: Pull | undefined,
  { isChanged, isDue, isLast, memory }: Visit,
): Promise<void> {
  const { worker, remote } = context;
  const { plan } = state;
  const branch = getBranch(context, state);
  const push = (): Promise<void> =>
    publishWork(context, { branch, plan }, (pulls) => choosePull(state, pulls) !== undefined);
  memory.awaitsCi = false;
  if (!(await branch.findTip()) && !(open && (await restoreBranch(context, state, branch)))) return;
  if (!open || isLast) return push();

  const destination = await worker.branches.open(plan);
  if ("refusal" in destination) throw new WorkError("branch_unavailable", destination.refusal);
  const { isolation } = destination;
  if (!isolation) return;
  const { base, follower } = isolation;
  const { name: baseName } = await context.fetchBase(open.base.ref);
  await recordPulls(base, remote, [open]);
  // From here on the user's own branch is of no account, and its new commits are not for this pull request.
  if (!isolation.branch.remote) await base.follow(baseName);
  if (isChanged || isDue) {
    const merge = await mergePushedCommits(context, isolation, open);
    if (merge) return addRepairs(context, state, [merge]);
    follower.reset();
  }
  const tip = await follower.getTip();
  // A base that conflicts has just become a subtask.
  if ((await readPlanState(context, plan.id))?.isBusy) return;
  if (isChanged || tip !== open.head.sha) await push();

  const repairs = isChanged || isDue ? await followReviews(context, state, open, tip) : [];
  if (memory.ci?.commit !== tip)
    memory.ci = { commit: tip, since: worker.clock.now(), reruns: new Set() };
  const verdict = await judgeCi(context, state, open, memory.ci);
  memory.awaitsCi = verdict.kind === "waiting";
  if (verdict.kind === "needs_base" && (await follower.getTip({ isRequired: true })) !== tip) {
    memory.awaitsCi = true;
    await push();
  }
  if (verdict.kind !== "repair" && repairs.length === 0) return;

  // Reading logs and reviews takes long enough for a merge or a push.
  const latest = await findPull(context, state);
  if (latest?.state !== "open") return;
  if (verdict.kind === "repair" && latest.head.sha === tip) {
    // CI tests the branch as merged with its base, so the failure may not show on the branch alone.
    await follower.getTip({ isRequired: true });
    repairs.push(verdict.repair);
  } else if (verdict.kind === "repair") memory.awaitsCi = true;
  await addRepairs(context, state, repairs);
}
