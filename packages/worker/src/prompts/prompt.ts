import { clip, type Note, singleLine, type Task, type TaskWithContext } from "@tasks/core";
import { type Command, commandText } from "@tasks/runtime";
import type { ActiveJob, Failure, Feedback, PromptData } from "../job/job.js";
import { findUnseen } from "../job/unseen.js";
import { bullets, element, join, type Lines, newestThatFit } from "./format.js";
import { describeNotes, describePlanContext, describePlanNews, type PlanContext } from "./plan.js";

/** An agent with no tools says that it is done by ending its answer with this line. */
export const completionLine = "TASK COMPLETE";
export const verdictLines = { approved: "REVIEW: APPROVE", objected: "REVIEW: REJECT" } as const;

/** What an agent should know beside the task itself. */
export interface Briefing extends PromptData {
  planContext?: PlanContext;
  /** Outermost first, without the plan. */
  ancestors: Task[];
  /** The tasks that run at the same time, or may. */
  beside: Task[];
  /** The landed tasks that changed the files with conflicts. */
  others: Task[];
  /** What has been run to set up the folder. */
  prepared: string[];
  check?: Command;
  /** Absent if the agent's own settings decide. */
  permissions?: Record<"execute" | "fetch", boolean>;
  inWorkspace: boolean;
  inSandbox: boolean;
  hasTools: boolean;
  /** An earlier turn gave a result, which is kept. */
  hasResult: boolean;
}

const maxSubjects = 20;
const maxDiffCharacters = 150_000;
const maxDescriptionCharacters = 100_000;

/** The prompt that starts a session. What all of a plan's tasks share comes first, for providers to cache. */
export function buildPrompt(task: TaskWithContext, briefing: Briefing): string {
  const { planContext, beside, feedback } = briefing;
  const besideIds = new Set(beside.map(({ id }) => id));
  const later = (planContext?.tasks ?? []).filter(
    ({ id, status, subtasks }) =>
      status === "pending" && subtasks.length === 0 && !besideIds.has(id),
  );
  return join([
    "You are one of several agents that each do one task from a shared list. Nobody is watching this conversation.",
    "",
    bullets(describeSetting(briefing)),
    planContext && [
      "",
      "Your task is part of this plan. Its goal is for context: the other tasks do the rest of it. Follow its notes and answers.",
      describePlanContext(planContext),
    ],
    "",
    `Do task #${task.id}, and only that task.${task.blockerResults.length > 0 ? " Its blockers are finished tasks that it builds on, each with its result." : ""}`,
    describeTask({ ...task, notes: withoutRepeats(task.notes, feedback) }, briefing.ancestors),
    beside.length > 0 && [
      "Other agents may be doing these at the same time. Leave them their work:",
      element("beside", listSubjects(beside)),
    ],
    later.length > 0 && [
      "The plan has these unfinished tasks too. Leave them their work:",
      element("later", listSubjects(later)),
    ],
    feedback && [
      "",
      "Work on this task began in an earlier session, and its files are in place.",
      describeFeedback(feedback, briefing),
    ],
    "",
    bullets(describeEndings(task, briefing)),
  ]);
}

/** The prompt for a further turn in the same session, which already knows what is in `seen`. */
export function buildFollowUp(
  task: TaskWithContext,
  briefing: Briefing,
  seen?: ActiveJob["seen"],
): string {
  const news = findUnseen(task, seen);
  return join([
    `Go on with task #${task.id}.`,
    describeFeedback(briefing.feedback ?? { kind: "interrupted" }, briefing),
    briefing.feedback?.kind === "unblocked" && describeBlockers(task),
    news.description !== undefined && [
      "Its description has changed:",
      element("description", news.description),
    ],
    describeNotes(news.notes.filter(({ kind }) => kind !== "status" && kind !== "verdict")),
    briefing.planContext && describePlanNews(briefing.planContext, seen?.plan),
    "",
    bullets([describeCompletion(task, briefing)]),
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

function listSubjects(tasks: Task[]): string {
  const shown = tasks.slice(0, maxSubjects);
  return join([
    shown.map(({ id, subject }) => `#${id} ${clip(singleLine(subject), 200)}`),
    tasks.length > shown.length && `and ${tasks.length - shown.length} more`,
  ]);
}

function describeSetting(briefing: Briefing): (string | false | undefined)[] {
  const { inWorkspace, inSandbox, prepared, permissions, check } = briefing;
  const fresh = inWorkspace
    ? " It runs in a fresh checkout of your work merged with the others', so it sees nothing that git ignores or that you installed by hand."
    : "";
  return [
    inWorkspace &&
      "This folder is a git checkout of your own. Stay in it and on its branch, and do not push. What you leave here is committed and merged for you, except for files that git ignores. You need not commit.",
    prepared.length > 0
      ? `It has been set up with: ${prepared.join("; ")}`
      : inWorkspace && "It has the project's tracked files. Nothing has been installed in it.",
    permissions &&
      (permissions.execute
        ? "You may edit files and run commands."
        : "You may edit files, but commands may be refused, also the tests. If so, go on without them."),
    permissions && !permissions.fetch && "Tools that read the web may be refused.",
    inSandbox &&
      "You are in a sandbox. You can write only in this folder and in temporary ones, and you have none of the user's credentials.",
    check &&
      `When you are done, this check is run for you, and you get its output if it fails: ${commandText(check)}${fresh && `\n ${fresh}`}`,
    "Do not weaken, skip or delete a test or a check to make it pass. If one is wrong, or the task needs it changed, say so and why in your result.",
  ];
}

/** The feedback says why the work goes on, and the worker's notes and the latest verdict say the same. */
function withoutRepeats(notes: Note[], feedback: Feedback | undefined): Note[] {
  if (!feedback) return notes;
  const rest = notes.filter(({ kind }) => kind !== "status");
  const isRejection =
    feedback.kind === "failure" && feedback.failure.kind === "review" && !feedback.failure.output;
  const repeated = isRejection && rest.findLast(({ kind }) => kind === "verdict");
  return rest.filter((note) => note !== repeated);
}

function describeTask(task: TaskWithContext, ancestors: Task[] = []): Lines {
  const { importId, importChecksum, importedFrom, updatesBranch, ...own } = task.metadata ?? {};
  const metadata = JSON.stringify({ ...Object(Object(importedFrom).fields), ...own });
  return [
    `<task id="${task.id}">`,
    element("subject", task.subject),
    task.description !== "" &&
      element("description", clip(task.description, maxDescriptionCharacters)),
    metadata !== "{}" && element("metadata", clip(metadata, 4000)),
    ancestors.map(({ subject, description }) =>
      element("part-of", clip(`${subject}\n${description}`, 4000)),
    ),
    describeBlockers(task),
    describeNotes(task.notes),
    "</task>",
  ];
}

function describeBlockers({ blockerResults }: TaskWithContext): Lines {
  const blockers = blockerResults.map(({ id, subject, result }) => ({
    attributes: ` id="${id}"`,
    text: `${subject}\n${result ?? "(It recorded no result.)"}`,
  }));
  return newestThatFit("blocker", blockers);
}

function describeCompletion({ id }: Task, { hasTools, hasResult }: Briefing): string {
  const place = hasTools ? "`result`" : "your answer";
  const content = hasResult
    ? `Your earlier result is kept. Use ${place} only to correct it or to add a warning, and not to report a repair.`
    : `In ${place}, say in a few sentences what you did, what later tasks need, and what the person should be warned of.`;
  return hasTools
    ? `When the task is fully done, and only then, call the tasks server's TaskUpdate with taskId "${id}" and status "completed", and end your turn. ${content}`
    : `${content} When the task is fully done, and only then, end your answer with this line, alone:\n${completionLine}`;
}

function describeEndings(task: Task, briefing: Briefing): (string | false | undefined)[] {
  const { id, plan } = task;
  const completion = describeCompletion(task, briefing);
  if (!briefing.hasTools) return ["If you cannot do the task, say why.", completion];
  return [
    completion,
    plan &&
      `For a decision or a discovery that the plan's later tasks should know, call TaskUpdate with taskId "${plan}" and a note.`,
    "If only a person can decide something, call TaskAsk and end your turn. You will get the answer.",
    `If the task is too large, call TaskCreate with parent "${id}" for each part that is left, and end your turn. It is complete when they are.`,
    "If you need the work of an unfinished task, call TaskUpdate with its id in addBlockedBy, and end your turn. You will go on once that work is here.",
    `For other work that is needed and that no task covers, call TaskCreate with blockedBy ["${id}"], and go on with your own.`,
    "If the task cannot be done at all, call TaskUpdate with the reason as hold.",
    `Only if you have no such tools and the task is done, end your answer with this line, alone:\n${completionLine}`,
  ];
}

const reasons: Record<Exclude<Feedback["kind"], "failure">, string> = {
  follow_up:
    "Your turn ended, and the task is not marked as done. Finish it, or say why you cannot.",
  interrupted: "You were interrupted. Check what is already done, and do the rest.",
  answered: "Your question is no longer open. Any answer is in the notes.",
  unblocked: "The tasks that it waited for are completed, and their work is in this folder.",
  updated:
    "Someone has added to the task since you began. Make sure that your work takes it into account.",
};

function describeFeedback(
  feedback: Feedback,
  { landed = [], conflicts = [], markerlessConflicts = [], others }: Briefing,
): Lines {
  const markerless = markerlessConflicts.map(({ name }) => JSON.parse(name));
  // The list of files below says all that there is to say of a conflict.
  const isConflict = feedback.kind === "failure" && feedback.failure.kind === "conflict";
  const otherTasks = others.map(({ id, subject, result }) => ({
    attributes: ` id="${id}"`,
    text: `${subject}\n${result ?? ""}`,
  }));
  return [
    isConflict &&
      conflicts.length === 0 &&
      "Your work conflicted with other work, and no longer does. Check that the two fit together.",
    feedback.kind === "failure"
      ? !isConflict && [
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
      'Your work conflicts with work that was merged first, in these files. A git merge is under way, in which your work is "ours" and the other work is "theirs". Edit the files so that both changes are kept and no conflict marker is left. The merge is then concluded for you.',
      element("conflicts", conflicts.slice(0, 200).join("\n")),
    ],
    otherTasks.length > 0 && [
      "The other side comes from:",
      newestThatFit("other-task", otherTasks),
    ],
    markerless.length > 0 && [
      "These have no markers, because they are binary or one side deleted or moved them. Decide what each should be. `git checkout --theirs PATH` takes the other side.",
      element("markerless", markerless.join("\n")),
    ],
  ];
}
