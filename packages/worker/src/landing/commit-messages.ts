import { clip, printable, singleLine, type Task } from "@tasks/core";
import { shortenIds } from "@tasks/git";
import type { Redactor } from "./redactor.js";

const closingKeyword = String.raw`\b(?:clos(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|resolv(?:e[sd]?|ing)|implement(?:s|ed|ing)?)`;
const issueReference = String.raw`(?:issues?\s+)?(?:[\w./-]*#\d+|GH-\d+|https?://\S+)`;
const closesIssue = new RegExp(String.raw`(${closingKeyword})[\s:]*(${issueReference})`, "gi");
/** What GitHub Actions, GitLab, CircleCI and Azure Pipelines take as an order to run nothing. */
const skipsCi =
  /\[(?=(?:skip|no)[ _-][\w-]+\]|[\w-]+[ _-]skip\])|skip-checks(?=\s*:)|\*\*\*(?=NO_CI)/gi;
const wordJoiner = "\u2060";

const maxTitleCharacters = 200;
const maxBodyCharacters = 4000;

/** Text that cannot mention a person, close an issue or skip CI on a code host. */
export function toInertText(text: string): string {
  return text
    .replace(/@(?=\w)/g, `@${wordJoiner}`)
    .replace(closesIssue, "$1 ($2)")
    .replace(skipsCi, `$&${wordJoiner}`);
}

export function toInertLine(text: string): string {
  return toInertText(clip(singleLine(text), maxTitleCharacters));
}

/** The first line of the commits that save a task's work. */
export function formatTitle({ id, subject }: Pick<Task, "id" | "subject">): string {
  return `${toInertLine(subject)} (task ${id})`;
}

/** The message of a commit that lands. Its last paragraph is `trailer`, to which the branch adds its own. */
export async function buildCommitMessage(
  redact: Redactor,
  title: string,
  body: string,
  trailer: string,
): Promise<string> {
  // Secrets first, since a text that is cut short may hold part of one that no rule finds.
  const [safeTitle = "", safeBody = ""] = await Promise.all(
    [title, body].map(async (text) => shortenIds(await redact(text))),
  );
  const inertBody = toInertText(clip(printable(safeBody).trim(), maxBodyCharacters));
  const message = [toInertLine(safeTitle), inertBody, trailer].filter(Boolean).join("\n\n");
  // Git reads no trailer below its scissors line.
  return message.replace(/(?<=-{24} >)(?=8 -{24})/g, wordJoiner);
}
