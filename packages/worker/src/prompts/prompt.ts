import { clip, type Note, type Task, type TaskWithContext } from "@tasks/core";
import { type Command, commandText } from "@tasks/runtime";
import type { Brief, Failure, Feedback } from "../job/job.js";

/** An agent with no tools says that it is done by ending its answer with this line. */
export const completionLine = "TASK COMPLETE";
export const verdictLines = { approved: "REVIEW: APPROVE", objected: "REVIEW: REJECT" } as const;

/** What an agent should know beside the task itself. */
export interface Briefing extends Brief {
  parent?: Task;
  check?: Command;
  inWorkspace: boolean;
  hasTools: boolean;
}

/** There can be any number of blockers and notes, so each kind gets this much of the prompt. */
const maxContextCharacters = 30_000;
const minCharactersEach = 300;
const maxDiffCharacters = 150_000;
const ownTags =
  /<(?=\s*\/?\s*(?:task|subject|description|metadata|part-of|blocker|note|failure|landed|conflicts|markerless|diff|test-diff|result)(?![\w-]))/gi;

/** The prompt that starts a session. */
export function buildPrompt(task: TaskWithContext, briefing: Briefing): string {
  const { check, inWorkspace, feedback } = briefing;
  return join([
    `Do task #${task.id} of a shared plan, and only that task. Nobody is watching this conversation.`,
    "",
    describeTask(task, briefing.parent),
    feedback && [
      "",
      "Work on this task began in an earlier session, and its files are in place.",
      describeFeedback(feedback, briefing),
    ],
    "",
    bullets([
      task.blockerResults.length > 0 &&
        "The blockers are finished tasks that this one builds on, each with its result.",
      task.notes.length > 0 && "Read the notes first. If an earlier attempt failed, they say why.",
      inWorkspace &&
        "This folder is a git checkout of your own. Stay in it and on its branch. What you leave here is committed and merged for you, except for files that git ignores.",
      check && `Afterwards this command must pass: ${commandText(check)}`,
      "Do not weaken, skip or delete a test or a check to make it pass. If one is wrong, or the task needs it changed, say so and why in your result.",
      "The task is already claimed for you.",
      ...describeEndings(task, briefing),
    ]),
  ]);
}

/** The prompt for a further turn in the same session. */
export function buildFollowUp(
  task: Task,
  briefing: Briefing,
  news: { notes?: Note[]; description?: string } = {},
): string {
  return join([
    `Go on with task #${task.id}.`,
    describeFeedback(briefing.feedback ?? { kind: "interrupted" }, briefing),
    news.description !== undefined && [
      "Its description has changed:",
      element("description", news.description),
    ],
    describeNotes(news.notes ?? []),
    "",
    bullets(describeEndings(task, briefing)),
  ]);
}

export function buildReviewPrompt(
  task: TaskWithContext,
  result: string,
  diff: string,
  tests?: { diff: string; failure: Failure },
): string {
  return join([
    `Review the work that another agent did for task #${task.id}. This folder has the files with that work in place. Change nothing.`,
    "",
    describeTask(task),
    result !== "" && element("result", result),
    element("diff", clip(diff, maxDiffCharacters) || "(No file changed.)"),
    diff.length > maxDiffCharacters && "The diff is cut short. Read the files for the rest.",
    tests && [
      "The work changes the tests, or how they are run:",
      element("test-diff", tests.diff),
      "Without that change, the check fails on this work:",
      element("failure", join([tests.failure.cause, tests.failure.output])),
    ],
    "",
    bullets([
      "Object only if the work does not do what the task asks, or would break something. Name the file and the fix for each objection.",
      tests &&
        "Decide from the task, not from the other agent's result, whether it calls for that change to the tests. Object if a test was weakened, skipped or removed to hide a fault. Give your reason in a sentence or two.",
      `End your answer with exactly one of these lines: "${verdictLines.approved}" or "${verdictLines.objected}".`,
    ]),
  ]);
}

/** Whether an answer ends with the line, and the answer without it. Markdown around it is allowed. */
export function takeLastLine(answer: string, line: string): string | undefined {
  const lines = answer.trimEnd().split("\n");
  const last = lines.pop()?.replace(/^[\s*_`#]+|[\s*_`.]+$/g, "");
  return last === line ? lines.join("\n").trim() : undefined;
}

function describeTask(task: TaskWithContext, parent?: Task): Lines {
  const blockers = task.blockerResults.map(({ id, subject, result }) => ({
    attributes: ` id="${id}"`,
    text: `${subject}\n${result ?? "(It recorded no result.)"}`,
  }));
  return [
    `<task id="${task.id}">`,
    element("subject", task.subject),
    task.description !== "" && element("description", task.description),
    task.metadata && element("metadata", clip(JSON.stringify(task.metadata), 4000)),
    parent && element("part-of", clip(`${parent.subject}\n${parent.description}`, 4000)),
    newestThatFit("blocker", blockers),
    describeNotes(task.notes),
    "</task>",
  ];
}

function describeNotes(notes: Note[]): Lines {
  return newestThatFit(
    "note",
    notes.map(({ author, text }) => ({ text: `${author}: ${text}` })),
  );
}

function describeEndings({ id }: Task, { hasTools }: Briefing): string[] {
  const lastLine = `end your answer with this line, alone:\n${completionLine}`;
  if (!hasTools) {
    return [
      "Your answer is the task's result. Say briefly what you did and what later tasks need. If you cannot do the task, say why.",
      `When the task is fully done, and only then, ${lastLine}`,
    ];
  }
  return [
    `When the task is fully done, and only then, call the tasks server's TaskUpdate with taskId "${id}", status "completed" and a result that says briefly what you did and what later tasks need. It does not count as done until you do.`,
    "If you cannot do it, as when a permission is denied, call TaskUpdate with the reason as hold.",
    "If only a person can decide something, call TaskAsk and end your turn. You will get the answer.",
    `If it is too large, call TaskCreate with parent "${id}" for each part, and end your turn. For follow-up work, use blockedBy ["${id}"] instead.`,
    `Only if you have no such tools and the task is done, ${lastLine}`,
  ];
}

const reasons: Record<Exclude<Feedback["kind"], "failure">, string> = {
  follow_up:
    "Your turn ended, and the task is not marked as done. Finish it, or say why you cannot.",
  interrupted: "You were interrupted. Check what is already done, and do the rest.",
  answered: "Your question is no longer open. Any answer is in the notes.",
  unblocked: "The tasks that it waited for are completed.",
  updated:
    "Someone has added to the task since you began. Make sure that your work takes it into account.",
};

function describeFeedback(
  feedback: Feedback,
  { landed = [], conflicts = [], markerlessConflicts = [] }: Briefing,
): Lines {
  const markerless = markerlessConflicts.map(({ name }) => JSON.parse(name));
  return [
    feedback.kind === "failure"
      ? [
          "It is not done yet. Fix this, and then mark it as done again:",
          element("failure", join([feedback.failure.cause, feedback.failure.output])),
          feedback.failure.failsOnBase &&
            "The check failed before you began. Making it pass may be part of this task. If it is not, say so, and do not weaken the check.",
        ]
      : reasons[feedback.kind],
    landed.length > 0 && [
      "Other work has been merged into this folder meanwhile:",
      element("landed", landed.join("\n")),
    ],
    conflicts.length > 0 && [
      'That work conflicts with yours in these files. A git merge is under way, in which your work is "ours" and the other work is "theirs". Edit the files so that both changes are kept and no conflict marker is left. The merge is then concluded for you.',
      element("conflicts", conflicts.slice(0, 200).join("\n")),
    ],
    markerless.length > 0 && [
      "These have no markers, because they are binary or one side deleted or moved them. Decide what each should be. `git checkout --theirs PATH` takes the other side.",
      element("markerless", markerless.join("\n")),
    ],
  ];
}

type Lines = string | false | undefined | Lines[];

function join(lines: Lines[]): string {
  return lines
    .flatMap((line) =>
      Array.isArray(line) ? join(line) || [] : typeof line === "string" ? line : [],
    )
    .join("\n");
}

function bullets(lines: (string | false | undefined)[]): string[] {
  return lines.filter(Boolean).map((line) => `- ${line}`);
}

function newestThatFit(tag: string, items: { text: string; attributes?: string }[]): string[] {
  const kept = items.slice(-maxContextCharacters / minCharactersEach);
  const share = Math.floor(maxContextCharacters / kept.length);
  const elements = kept.map(({ text, attributes }) => element(tag, clip(text, share), attributes));
  const leftOut = items.length - kept.length;
  return leftOut > 0 ? [`(${leftOut} earlier ${tag}s are left out.)`, ...elements] : elements;
}

/** Only the prompt's own tags are escaped, so that code in a description stays as it was written. */
function element(tag: string, text: string, attributes = ""): string {
  return `<${tag}${attributes}>${text.trim().replace(ownTags, "&lt;")}</${tag}>`;
}
