import type { Attention, Task } from "@tasks/core";
import * as z from "zod/mini";
import { updatesBranchKey } from "../job/admit.js";
import { formatTestFiles, listTestChanges } from "../job/test-change.js";
import { describePlan } from "../report/describe-plan.js";
import { getWork } from "../report/task-work.js";
import type { PublicText } from "./public-text.js";

const [startMarker, endMarker] = ["<!-- tasks:start -->", "<!-- tasks:end -->"];

/** GitHub refuses a body of more than 65,536 characters. What these leave is room for people's own text. */
const maxLengths = { summary: 4000, tasks: 18_000, results: 16_000, notDone: 4000, tests: 12_000 };
const maxResultLength = 1000;
const maxClosings = 200;

/** What a pull request holds. */
export interface Contents {
  /** The completed tasks whose work it has, oldest first. */
  carried: [Task, ...Task[]];
  /** Its plan, with that plan's other tasks at any depth. */
  plan?: { task: Task; tasks: Task[] };
}

/** A title that a person has changed is kept. `written` is the last one that was given to a plan's. */
export async function formatPullTitle(
  { carried: [first, ...rest], plan }: Contents,
  text: PublicText,
  current?: string,
  written?: string,
): Promise<string> {
  if (plan) {
    const isOurs = [undefined, written, await text.toLine(plan.task.subject)].includes(current);
    return isOurs ? text.toLine(describePlan(plan.task, plan.tasks).title) : (current as string);
  }
  const subject = (await text.toLine(first.subject)).slice(0, 230);
  if (current !== undefined && current.replace(/ and \d+ more tasks?$/, "") !== subject)
    return current;
  if (rest.length === 0) return subject;
  return `${subject} and ${rest.length} more ${rest.length === 1 ? "task" : "tasks"}`;
}

/** Writes the description between two markers, and keeps what people wrote around them. */
export async function formatPullBody(
  { carried, plan }: Contents,
  text: PublicText,
  repositoryUrl: string,
  current = "",
): Promise<string> {
  const summary = plan && describePlan(plan.task, plan.tasks).summary;
  const isCompleted = plan?.task.status === "completed";
  // A plan that a repair has reopened had met its goal.
  const closing = plan && (isCompleted || summary !== undefined) ? [plan.task] : [];
  const issues = [...closing, ...carried].flatMap((task) => findIssue(task, repositoryUrl) ?? []);
  const others = (plan?.tasks ?? []).filter(({ metadata }) => !metadata?.[updatesBranchKey]);
  const done = [...carried, ...others.filter((task) => task.unchanged && !task.subtasks.length)];
  const section = [
    startMarker,
    // First, so that nothing in an agent's text can hide them.
    [...new Set(issues)]
      .slice(0, maxClosings)
      .map((issue) => `Closes #${issue}`)
      .join("\n"),
    plan && !isCompleted && "**This work is not finished.**",
    summary && (await text.toMarkdown(summary, maxLengths.summary)),
    await formatList("Not done", others.filter(isLeftOut), maxLengths.notDone, async (task) => {
      return `${await formatName(task, text)}: ${describeState(task)}`;
    }),
    await formatDone(done, text, plan && "Tasks"),
    await formatList(
      "Changes to tests and checks",
      listTestChanges(carried),
      maxLengths.tests,
      async (change) =>
        `${await formatName(change, text)}: ${await text.toCode(formatTestFiles(change))}\n  ${await text.toCode(change.reason)}`,
    ),
    endMarker,
  ]
    .filter(Boolean)
    .join("\n\n");

  // Only whole lines count, since a task's subject may hold a marker.
  const earlier = new RegExp(`^${startMarker}$.*?^${endMarker}$`, "ms");
  if (earlier.test(current)) return current.replace(earlier, () => section);
  return current ? `${current}\n\n${section}` : section;
}

export async function formatName(
  { id, subject }: Pick<Task, "id" | "subject">,
  text: PublicText,
): Promise<string> {
  return text.toCode(`${await text.toLine(subject)} (task ${id})`);
}

const states: Record<Attention, string> = {
  failed: "failed",
  question: "waits for an answer",
  review: "waits for approval",
  hold: "on hold",
  abandoned: "interrupted",
};

/** Without the reason for a hold, which may be a command's output. */
export function describeState({ status, attention }: Task): string {
  if (status === "completed") return "marked as done, but its work was not merged";
  return attention ? states[attention] : "still to do";
}

function isLeftOut(task: Task): boolean {
  return task.status !== "completed" || getWork(task)?.unmergedBranch !== undefined;
}

function formatDone(tasks: Task[], text: PublicText, heading = ""): Promise<string> {
  const share = Math.min(Math.floor(maxLengths.results / tasks.length), maxResultLength);
  return formatList(heading, tasks, maxLengths.tasks + maxLengths.results, async (task) => {
    const { agentResult, hasCheck } = getWork(task) ?? {};
    const mark = task.unchanged ? " (no change)" : hasCheck ? "" : " (unchecked)";
    const line = `${await formatName(task, text)}${mark}`;
    // A few words of each result would say nothing.
    if (!agentResult || share < 100) return line;
    return `${line}\n${await text.toQuotation(agentResult, share, "  ")}`;
  });
}

async function formatList<Item>(
  heading: string,
  items: Item[],
  maxLength: number,
  format: (item: Item) => Promise<string>,
): Promise<string> {
  if (items.length === 0) return "";
  const lines = heading ? [`### ${heading}\n`] : [];
  let length = 0;
  for (const [at, item] of items.entries()) {
    const line = `- ${await format(item)}`;
    length += line.length + 1;
    if (length > maxLength) return [...lines, `- and ${items.length - at} more`].join("\n");
    lines.push(line);
  }
  return lines.join("\n");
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
