import { clip, singleLine, type Task } from "@tasks/core";

const closingKeyword = String.raw`\b(?:clos(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|resolv(?:e[sd]?|ing)|implement(?:s|ed|ing)?)`;
const issueReference = String.raw`(?:issues?\s+)?(?:[\w./-]*#\d+|GH-\d+|https?://\S+)`;
const closesIssue = new RegExp(String.raw`(${closingKeyword})[\s:]*(${issueReference})`, "gi");

/** A task's text as one line that cannot mention a person or close an issue on a code host. */
export function toInertLine(text: string): string {
  return clip(singleLine(text), 200)
    .replace(/@(?=\w)/g, "@\u2060")
    .replace(closesIssue, "$1 ($2)");
}

/** The first line of a task's commits. Later runs recognise the worker's commits by its ending. */
export function formatTitle({ id, subject }: Pick<Task, "id" | "subject">): string {
  return `${toInertLine(subject)} (task ${id})`;
}

export function isTaskTitle(subject: string): boolean {
  return /\(task \d+\)$/.test(subject);
}

export function formatCheckoutMerge(branch: string): string {
  return `Merge the checkout into ${branch}`;
}
