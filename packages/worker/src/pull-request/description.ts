import { clip, singleLine, type Task } from "@tasks/core";
import * as z from "zod/mini";
import { readJob } from "../job/stored-job.js";
import { formatTestFiles, listTestChanges } from "../job/test-change.js";
import { formatTitle, toInertLine } from "../landing/commit-messages.js";

const [startMarker, endMarker] = ["<!-- tasks:start -->", "<!-- tasks:end -->"];

/** GitHub refuses a body of more than 65,536 characters. The rest is room for people's own text. */
const maxSectionLength = 55_000;

/** A title that a person has changed is kept. */
export function formatPullTitle([first, ...rest]: [Task, ...Task[]], current?: string): string {
  const subject = toInertLine(first.subject).slice(0, 230);
  if (current !== undefined && current.replace(/ and \d+ more tasks?$/, "") !== subject)
    return current;
  if (rest.length === 0) return subject;
  return `${subject} and ${rest.length} more ${rest.length === 1 ? "task" : "tasks"}`;
}

/** Writes the list of tasks between two markers, and keeps what people wrote around them. */
export function formatPullBody(tasks: Task[], repositoryUrl: string, current = ""): string {
  const issues = tasks.flatMap((task) => findIssue(task, repositoryUrl) ?? []);
  const closings = [...new Set(issues)].map((issue) => `Closes #${issue}`);
  const lines: string[] = [];
  const testChanges = formatTestChanges(tasks);
  let length = closings.join("\n").length + testChanges.length;
  for (const task of tasks) {
    const line = `- ${toCodeSpan(formatTitle(task))}${readJob(task)?.requiresCheck ? "" : " (unchecked)"}`;
    length += line.length + 1;
    if (length > maxSectionLength) break;
    lines.push(line);
  }
  if (lines.length < tasks.length) lines.push(`- and ${tasks.length - lines.length} more`);
  const section = [startMarker, lines.join("\n"), testChanges, closings.join("\n"), endMarker]
    .filter(Boolean)
    .join("\n\n");

  // Only whole lines count, since a task's subject may hold a marker.
  const earlier = new RegExp(`^${startMarker}$.*?^${endMarker}$`, "ms");
  if (earlier.test(current)) return current.replace(earlier, () => section);
  return current ? `${current}\n\n${section}` : section;
}

/** What a reader of the pull request should look at first, in at most half of the section. */
function formatTestChanges(tasks: Task[]): string {
  const changes = listTestChanges(tasks);
  if (changes.length === 0) return "";
  const quote = (text: string): string => toCodeSpan(clip(singleLine(text), 1000));
  let text = "### Changes to tests and checks\n";
  for (const [at, change] of changes.entries()) {
    const item = `\n- ${toCodeSpan(formatTitle(change))}: ${quote(formatTestFiles(change))}\n  ${quote(change.reason)}`;
    if (text.length + item.length > maxSectionLength / 2)
      return `${text}\n- and ${changes.length - at} more, which \`tasks report\` lists`;
    text += item;
  }
  return text;
}

/** In a code span GitHub reads no Markdown, HTML, mention or issue number. */
function toCodeSpan(text: string): string {
  const longestRun = Math.max(0, ...(text.match(/`+/g) ?? []).map(({ length }) => length));
  const fence = "`".repeat(longestRun + 1);
  return longestRun > 0 ? `${fence} ${text} ${fence}` : `${fence}${text}${fence}`;
}

const importedSchema = z.object({ fields: z.record(z.string(), z.unknown()) });

/** The issue of this repository that a task was made from. */
function findIssue({ metadata }: Task, repositoryUrl: string): string | undefined {
  const imported = z.safeParse(importedSchema, metadata?.importedFrom).data?.fields;
  const url = metadata?.url ?? imported?.html_url ?? imported?.url;
  if (typeof url !== "string") return undefined;
  const [, repository, issue] = url.match(/^(.+)\/issues\/(\d+)\/?$/) ?? [];
  return repository?.toLowerCase() === repositoryUrl.toLowerCase() ? issue : undefined;
}
