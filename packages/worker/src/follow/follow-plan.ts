import { BranchBase } from "@tasks/git";
import { getIssue, type Issue, type Pull, readIssueComments } from "@tasks/github";
import { type GitHubRecord, saveRecord, toPullRecord } from "../github/record.js";
import { recordPulls } from "../github/refresh.js";
import { type FollowContext, type PlanState, readPlanState } from "./context.js";
import { askQuestion, showState, takeComments } from "./conversation.js";
import { findPull, followPull, getBranch, type Visit } from "./pull.js";

export const reasonsToStop = {
  merged: "The pull request was merged",
  closed: "The pull request was closed",
  issueClosed: "The work was stopped, since the issue was closed",
  unlabelled: "The work was stopped, since the label was removed",
};

/** Brings one plan, its pull request and its issue into line. Each step is safe to repeat. */
export async function followPlan(
  context: FollowContext,
  given: PlanState,
  visit: Visit,
): Promise<void> {
  const { github, list } = context;
  const { id } = given.plan;
  const reread = async (): Promise<PlanState> => (await readPlanState(context, id)) ?? given;
  const hasWork = given.record.pull || given.tasks.some(({ commit }) => commit);
  const pull = hasWork ? await findPull(context, given) : undefined;
  const source = given.record.issue;
  const issue = source && (await getIssue(github, source.number));
  const isUnlabelled = source && issue && !issue.labels.includes(source.label.toLowerCase());
  await saveRecord(list, id, {
    ...(pull && { pull: toPullRecord(pull) }),
    ...(isUnlabelled && { issue: { ...source, isUnlabelled } }),
  });

  let state = await reread();
  const reason = findReasonToStop(state.record, issue);
  if (reason) return stop(context, state, reason, pull, issue);
  // A stop that was cut short has set its hold, and left no record.
  const isHeld = isHeldByStop(state.plan);
  if (state.record.stopped || isHeld) {
    await saveRecord(list, id, { stopped: undefined }, isHeld ? { hold: "" } : undefined);
    context.notice(`The plan #${id} goes on.`);
  }

  const readsIssue = issue && (visit.isChanged || visit.isDue);
  const comments = readsIssue ? await readIssueComments(github, issue) : [];
  await takeComments(context, state, comments);
  state = await reread();
  try {
    if (hasWork && (!state.isBusy || visit.isLast)) await followPull(context, state, pull, visit);
  } finally {
    // A push that is refused must not keep a question from being asked.
    if (readsIssue) {
      state = await reread();
      await showState(context, state, issue, comments);
      await askQuestion(context, state, issue, comments);
    }
  }
}

function isHeldByStop({ hold = "" }: PlanState["plan"]): boolean {
  return Object.values(reasonsToStop).includes(hold);
}

function findReasonToStop(record: GitHubRecord, issue: Issue | undefined): string | undefined {
  if (record.pull && record.pull.state !== "open") return reasonsToStop[record.pull.state];
  if (!record.issue) return undefined;
  if (!issue?.isOpen) return reasonsToStop.issueClosed;
  return record.issue.isUnlabelled ? reasonsToStop.unlabelled : undefined;
}

/** A hold on the plan keeps every worker from its tasks, until a person undoes the cause or lifts it. */
async function stop(
  context: FollowContext,
  state: PlanState,
  reason: string,
  pull: Pull | undefined,
  issue: Issue | undefined,
): Promise<void> {
  const { github, list, remote } = context;
  const { plan, record } = state;
  if (record.stopped === reason) return;
  // A person's hold already blocks the plan. Replacing it would let a reopening lift it.
  const isHeldByPerson = plan.hold && !plan.holdKind && !isHeldByStop(plan);
  if (plan.status !== "completed" && !isHeldByPerson) await list.update(plan.id, { hold: reason });
  context.interrupt(plan.id, reason);
  if (pull) await recordPulls(new BranchBase(getBranch(context, state)), remote, [pull]);
  if (issue) await showState(context, state, issue, await readIssueComments(github, issue), reason);
  await saveRecord(list, plan.id, { stopped: reason });
  context.notice(`Plan #${plan.id}: ${reason}.`);
}
