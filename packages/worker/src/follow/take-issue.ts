import { clip, singleLine, type Task } from "@tasks/core";
import { type Issue, type LabelledText, readIssueComments, readLabelledText } from "@tasks/github";
import { readRecord, saveRecord } from "../github/record.js";
import { type FollowContext, getLabels, readPlanState } from "./context.js";
import { getStateKey } from "./conversation.js";
import { findPull } from "./pull.js";

const refusals: Record<Exclude<LabelledText["kind"], "trusted" | "known">, string> = {
  no_event: "GitHub does not say who added the label",
  untrusted_label: "it was labelled by someone without write access",
  edited: "someone without write access has edited it since it was labelled",
};

/** Makes a plan of a labelled issue, or gives a new label's text to the plan that it has. */
export async function takeIssue(
  context: FollowContext,
  issue: Issue,
  label: string,
  earlier: Task | undefined,
): Promise<void> {
  const { github, list, worker, notice, warn } = context;
  const leave = (cause: string): void =>
    warn(`${issue.url} is not taken, since ${cause}. To have it done, add the label again.`);
  const record = earlier && readRecord(earlier);
  const labelled = await readLabelledText(github, issue, label, record?.issue?.labelledAt);
  if (labelled.kind === "known") return;
  if (labelled.kind !== "trusted") {
    // A plan that is under way goes on with the text that it was given.
    if (!record || record.stopped) leave(refusals[labelled.kind]);
    return;
  }
  const { title, body, labelledAt } = labelled;
  const source = { number: issue.number, label, labelledAt };
  const importId = `${issue.url} labelled ${labelledAt}`;
  const subject = clip(singleLine(title), 256);
  const description = `${title}\n\n${body}`.trim();
  const labels = getLabels(context);

  if (earlier && !(await hasEnded(context, earlier))) {
    if (description !== earlier.description)
      await changeGoal(context, earlier, importId, description);
    return saveRecord(list, earlier.id, { issue: source }, { subject, description });
  }
  const comments = await readIssueComments(github, issue);
  if (comments.some(({ key }) => key === getStateKey(labelledAt)))
    return leave("a worker took it before, and this list does not have that plan");
  const { created } = await list.import([
    {
      ...{ importId, subject, description, labels, isPlan: true, cwd: worker.options.cwd },
      metadata: { url: issue.url, github: { issue: source } },
    },
  ]);
  if (created > 0) notice(`Took ${issue.url}: ${subject}`);
}

/** The record may be behind, since another worker may be the one that follows the plan. */
async function hasEnded(context: FollowContext, plan: Task): Promise<boolean> {
  const state = await readPlanState(context, plan.id);
  const pull = (state && (await findPull(context, state))) ?? state?.record.pull;
  return pull !== undefined && pull.state !== "open";
}

/** The subtask has the text too, since a worker may start it before the plan does. */
async function changeGoal(
  context: FollowContext,
  plan: Task,
  importId: string,
  goal: string,
): Promise<void> {
  if (plan.subtasks.length === 0) return context.interrupt(plan.id, "The issue has changed");
  const description = `The issue has changed since this plan was made. Change the work so that it meets the new text:\n\n${goal}`;
  await context.list.import([
    { key: "plan", sameAs: plan.id, subject: plan.subject },
    ...plan.openSubtasks.map((id) => ({ key: id, sameAs: id, subject: id })),
    {
      ...{ importId, subject: "Follow the issue's new text", description, parent: "plan" },
      ...{ blockedBy: plan.openSubtasks, labels: getLabels(context) },
    },
  ]);
}
