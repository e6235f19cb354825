import { clip } from "@tasks/core";
import type { Repository } from "@tasks/git";
import {
  type Feedback,
  isNamedBot,
  type Pull,
  readFeedback,
  reply,
  type Thread,
} from "@tasks/github";
import { readJob } from "../job/stored-job.js";
import { findOwnLanding } from "../landing/task-presence.js";
import { getWork } from "../report/task-work.js";
import type { FollowContext, PlanState } from "./context.js";
import { findRepair, type Repair } from "./repairs.js";

const maxCommentCharacters = 10_000;
const maxReviewCharacters = 200_000;
const maxReplyCharacters = 2000;

/** Replies for the reviews whose work has been pushed, and returns a repair for each review. */
export async function followReviews(
  context: FollowContext,
  state: PlanState,
  pull: Pull,
  tip: string,
): Promise<Repair[]> {
  const { github, worker } = context;
  const { feedback } = await readFeedback(github, pull, worker.options.github);
  const repairs: Repair[] = [];
  for (const each of feedback) {
    const anchor = each.kind === "review" ? "pullrequestreview" : "issuecomment";
    const importId = `${pull.html_url}#${anchor}-${each.id}`;
    const subject = `Address ${each.author}'s ${each.kind}`;
    if (!each.isDismissed) repairs.push({ importId, subject, description: describeFeedback(each) });
    await replyInThreads(context, state, pull, tip, each, importId);
  }
  return repairs;
}

async function replyInThreads(
  { github, text, worker }: FollowContext,
  state: PlanState,
  pull: Pull,
  tip: string,
  { id, author, threads }: Feedback,
  importId: string,
): Promise<void> {
  const task = findRepair(state, importId);
  const work = task?.status === "completed" ? getWork(task) : undefined;
  if (!work || work.isUnchecked) return;
  // A bot may answer every reply, and then each of the two would keep the other going.
  if (!work.commit && isNamedBot(author, worker.options.github?.bots)) return;
  const key = `reply:${id}`;
  const unanswered = threads.filter(({ comments }) => !comments.some((each) => each.key === key));
  if (unanswered.length === 0) return;
  // After a forced push, the work is in a copy of the commit that landed.
  const job = task && readJob(task);
  const landing = job && (await findOwnLanding(worker.shared.repository as Repository, job, tip));
  const lines = [
    work.commit
      ? `An agent worked on this review in ${landing?.commit ?? work.commit}.`
      : "An agent changed nothing for this review.",
    work.agentResult && (await text.toQuotation(work.agentResult, maxReplyCharacters)),
  ];
  for (const thread of unanswered)
    await reply(github, pull, thread, key, lines.filter(Boolean).join("\n\n"));
}

function describeFeedback({ kind, author, body, threads }: Feedback): string {
  const parts = [
    `${author} left this ${kind} on the plan's pull request. Make the changes that it asks for. If it asks a question, or you leave something as it is, say why in your result, which the reviewer will read. If it asks for nothing, change nothing.`,
    body.trim() && `${author}: ${clip(body, maxCommentCharacters)}`,
    ...threads.map(describeThread),
  ];
  return clip(parts.filter(Boolean).join("\n\n"), maxReviewCharacters);
}

function describeThread({ path, line, isOutdated, comments }: Thread): string {
  const place = `On ${path}${line ? `, line ${line}` : ""}${isOutdated ? ", which has changed since" : ""}:`;
  const lines = comments.map(
    ({ author, body, key }) => `${key ? "An agent" : author}: ${clip(body, maxCommentCharacters)}`,
  );
  return [place, ...lines].join("\n");
}
