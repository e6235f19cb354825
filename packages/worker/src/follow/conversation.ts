import { clip, type Task } from "@tasks/core";
import { addComment, type Comment, editComment, type Issue } from "@tasks/github";
import { saveRecord } from "../github/record.js";
import { describeState, formatName } from "../pull-request/description.js";
import { describePlan } from "../report/describe-plan.js";
import type { FollowContext, PlanState } from "./context.js";

// What is said on an issue: one comment with the state, the agents' questions, and people's replies.

const maxNoteCharacters = 10_000;
const maxNotes = 50;
const maxQuestionCharacters = 10_000;

/** The time of the label shows another list's worker that the issue is taken. */
export function getStateKey(labelledAt = ""): string {
  return `state:${labelledAt}`;
}

function getQuestionKey({ id, notes }: Task): string {
  return `question:${id}:${notes.findLast(({ kind }) => kind === "question")?.at ?? ""}`;
}

function listAsking({ plan, tasks }: PlanState): Task[] {
  return [plan, ...tasks].filter(({ holdKind }) => holdKind === "question");
}

/** Comments after an open question answer it. Any other becomes a note on the plan. */
export async function takeComments(
  { list, notice }: FollowContext,
  state: PlanState,
  comments: Comment[],
): Promise<void> {
  const { plan, record } = state;
  const fresh = comments.filter(
    ({ id, key }) => !key && BigInt(id) > BigInt(record.lastComment ?? 0),
  );
  const last = fresh.at(-1);
  if (!last) return;
  const format = (some: Comment[]): string =>
    some
      .slice(-maxNotes)
      .map(({ author, body }) => `${author} wrote on the issue: ${clip(body, maxNoteCharacters)}`)
      .join("\n\n");
  const question = comments.findLast(({ key }) => key?.startsWith("question:"));
  const task = listAsking(state).find((each) => getQuestionKey(each) === question?.key);
  const replies =
    task && question ? fresh.filter(({ id }) => BigInt(id) > BigInt(question.id)) : [];
  if (task && replies.length > 0) {
    await list.answer(task.id, format(replies), { expect: { hold: task.hold } });
    notice(`${last.author} answered the question of #${task.id} on the issue.`);
  }
  const note = format(fresh.filter((comment) => !replies.includes(comment)));
  await saveRecord(list, plan.id, { lastComment: last.id }, note ? { note } : undefined);
}

/** One question is open at a time, so that a reply belongs to it. It is a new comment, since an edit notifies nobody. */
export async function askQuestion(
  { github, text }: FollowContext,
  state: PlanState,
  issue: Issue,
  comments: Comment[],
): Promise<void> {
  const asking = listAsking(state);
  const [task] = asking;
  const keys = new Set(comments.map(({ key }) => key));
  if (!task || asking.some((each) => keys.has(getQuestionKey(each)))) return;
  const lines = [
    `A question about ${await formatName(task, text)}:`,
    await text.toQuotation(task.hold ?? "", maxQuestionCharacters),
    "The next comment by someone with write access answers it.",
  ];
  await addComment(github, issue.number, getQuestionKey(task), lines.join("\n\n"));
}

/** Writes the one comment that shows the state, unless it says that already. */
export async function showState(
  context: FollowContext,
  state: PlanState,
  issue: Issue,
  comments: Comment[],
  stopped?: string,
): Promise<void> {
  const { pull, issue: source } = state.record;
  const key = getStateKey(source?.labelledAt);
  const lines = [
    stopped ? `${stopped}.` : await describeProgress(context, state),
    pull && `Pull request: ${pull.url}`,
  ];
  const body = lines.filter(Boolean).join("\n\n");
  const shown = comments.find((comment) => comment.key?.startsWith(getStateKey()));
  if (!shown) await addComment(context.github, issue.number, key, body);
  else if (shown.key !== key || shown.body.trim() !== body)
    await editComment(context.github, { ...shown, key }, body);
}

async function describeProgress({ text }: FollowContext, state: PlanState): Promise<string> {
  const { plan, tasks } = state;
  if (plan.status === "completed") {
    if (tasks.some(({ commit }) => commit)) return "The work is done.";
    const { summary } = describePlan(plan, tasks);
    const quotation = summary ? `\n\n${await text.toQuotation(summary, maxNoteCharacters)}` : "";
    return `The work ended with no change to any file.${quotation}`;
  }
  const done = tasks.filter(({ status }) => status === "completed").length;
  const lines = [
    tasks.length > 0
      ? `Agents are working on this. Tasks done: ${done} of ${tasks.length}.`
      : "An agent is planning this.",
  ];
  for (const task of [plan, ...tasks].filter(({ hold }) => hold).slice(0, 10))
    lines.push(`- ${await formatName(task, text)}: ${describeState(task)}`);
  return lines.join("\n");
}
