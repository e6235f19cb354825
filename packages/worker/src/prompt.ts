import type { Task, TaskWithContext } from "@tasks/core";
import { type Command, clip, commandText } from "@tasks/runtime";

/** What an agent should know beside the task itself. */
export interface Briefing {
  parent?: Task;
  check?: Command;
  inWorktree: boolean;
  hasTools: boolean;
}

/** Blockers' results and notes can be without number, and each kind gets this much of the prompt. */
const contextCharacters = 30_000;
const leastCharactersEach = 300;
const ownTags =
  /<(?=\s*\/?\s*(?:task|subject|description|metadata|part-of|blocker|note)(?![\w-]))/gi;

export function promptFor(task: TaskWithContext, briefing: Briefing): string {
  const { parent } = briefing;
  const blockers = task.blockerResults.map(({ id, subject, result }) => ({
    attributes: ` id="${id}"`,
    text: `${subject}\n${result ?? "(It recorded no result.)"}`,
  }));
  const notes = task.notes.map(({ author, text }) => ({ text: `${author}: ${text}` }));
  return [
    `Do task #${task.id} of a shared plan, and only that task. Nobody is there to answer questions.`,
    "",
    `<task id="${task.id}">`,
    element("subject", task.subject),
    task.description ? element("description", task.description) : [],
    task.metadata ? element("metadata", clip(JSON.stringify(task.metadata), 4000)) : [],
    parent ? element("part-of", clip(`${parent.subject}\n${parent.description}`, 4000)) : [],
    newestThatFit("blocker", blockers),
    newestThatFit("note", notes),
    "</task>",
    "",
    instructionsFor(task, briefing).map((line) => `- ${line}`),
  ]
    .flat()
    .join("\n");
}

function instructionsFor(task: TaskWithContext, briefing: Briefing): string[] {
  const { check, inWorktree, hasTools } = briefing;
  return [
    task.blockerResults.length > 0 &&
      "The blockers are finished tasks that this one builds on, each with its result.",
    task.notes.length > 0 && "Read the notes first. If an earlier attempt failed, they say why.",
    inWorktree &&
      "This folder is a git worktree of your own. Stay in it and on its branch. What you leave " +
        "here is committed and merged for you.",
    check && `Afterwards this command must pass: ${commandText(check)}`,
    "The task is already claimed for you, and is completed for you when you finish.",
    hasTools &&
      "With the tools of the tasks server you can leave a note (TaskUpdate), and add follow-up " +
        `work (TaskCreate, with blockedBy ["${task.id}"]), which another agent will do.`,
    hasTools &&
      "If you cannot do the task, as when a permission is denied, you must set hold on it with " +
        "the reason (that server's TaskUpdate). Otherwise it counts as done.",
    "Your last message is the task's result. Say briefly what you did and what later tasks need.",
  ].filter((line) => typeof line === "string");
}

function newestThatFit(tag: string, items: { text: string; attributes?: string }[]): string[] {
  const kept = items.slice(-contextCharacters / leastCharactersEach);
  const share = Math.floor(contextCharacters / kept.length);
  const elements = kept.map(({ text, attributes }) => element(tag, clip(text, share), attributes));
  const leftOut = items.length - kept.length;
  return leftOut > 0 ? [`(${leftOut} earlier ${tag}s are left out.)`, ...elements] : elements;
}

/** Only the prompt's own tags are escaped, so that code in a description stays as it was written. */
function element(tag: string, text: string, attributes = ""): string {
  return `<${tag}${attributes}>${text.trim().replace(ownTags, "&lt;")}</${tag}>`;
}
