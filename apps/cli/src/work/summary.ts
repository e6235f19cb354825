import { clip, formatIds, printable, singleLine } from "@tasks/core";
import { commandText } from "@tasks/runtime";
import {
  formatTestFiles,
  type Obstacle,
  type PlanSummary,
  type PullState,
  type TaskFailure,
  type TestChange,
  type TimeSpent,
  type WorkSummary,
} from "@tasks/worker";
import { formatUsage } from "../tasks/job.js";
import { formatTitle, joinFacts } from "../tasks/rows.js";
import { formatCount, formatNumber } from "../terminal/format.js";
import { style } from "../terminal/style.js";
import { repeatCommand } from "./command-line.js";
import { formatElapsed } from "./event-lines.js";
import { getOutputExcerpt } from "./output-excerpt.js";

const maxEntries = 10;
const outputLines = 5;

const sandboxAdvice = [
  "The steps ran in the sandbox. If one lacked a path or a variable, open it in tasks.config.json:",
  '  "sandbox": { "read": ["~/data"], "write": [], "env": ["GH_TOKEN"] }',
];

interface Invocation {
  /** The command line that was typed. */
  argv: string[];
  /** Those of its options that another command needs to find the same list. */
  listOptions: string[];
  isBatched: boolean;
}

/** What is done, what failed and why, what still waits, and what to type next. */
export function formatSummary(summary: WorkSummary, invocation: Invocation): string[] {
  const {
    completed,
    unchanged,
    unchecked,
    failed,
    failures,
    waiting,
    remaining,
    obstacles,
    stopped,
  } = summary;
  const { branch, carried, baseProblem, keptBranches, warnings } = summary;
  const command = (...words: string[]): string =>
    commandText(["tasks", ...words, ...invocation.listOptions]);
  const headline = joinFacts([
    style.green(`${formatNumber(completed.length)} completed`),
    failed.length > 0 && style.red(`${formatNumber(failed.length)} failed`),
    remaining.length > 0 && `${formatNumber(remaining.length)} left`,
    formatElapsed(summary.durationMs),
    formatUsage(summary.usage) ?? false,
  ]);
  const ids = (title: string, some: string[]): string[] =>
    some.length > 0 ? [`${title}: ${formatIds(some)}`] : [];
  const sections = [
    [style.bold(headline), ...formatTimeSpent(summary, invocation)],
    stopped ? [printable(stopped.message)] : [],
    formatSection("Failed", failures, (failure) => formatFailure(failure, command)),
    summary.sandbox && failures.length > 0 ? sandboxAdvice : [],
    formatSection(
      "Waiting for you",
      obstacles.filter(({ id }) => waiting.includes(id)),
      (each) => formatObstacle(each, command),
    ),
    formatSection(
      "In the way",
      obstacles.filter(({ id }) => !waiting.includes(id)),
      (each) => formatObstacle(each, command),
    ),
    formatSection("Changes to tests and checks", summary.testChanges, formatTestChange),
    formatSection("Refused tools", summary.refused, ({ tool, allow, tasks }) => [
      singleLine(
        `${tool}, for ${formatIds(tasks)}. ${allow ? `To permit it, add --allow ${allow}` : "The agent's own settings decide that"}`,
      ),
    ]),
    formatSection("Check this", warnings, (warning) => [singleLine(warning)]),
    [
      ...ids("Completed with no change to any file", unchanged),
      ...ids("Completed outside the worker, so the check did not gate them", unchecked),
      ...ids("Unchecked, as no --check was given", summary.withoutCheck),
      ...ids(
        "Not examined for secrets or changed tests, which needs --worktree",
        summary.unguarded,
      ),
      ...ids("Still to do", remaining),
    ],
    formatSection("Unmerged work is kept on", keptBranches, (name) => [name]),
    [
      ...(branch ? ids(`${singleLine(branch)} has the work of`, carried) : []),
      ...(branch ? formatMergeAdvice(branch, baseProblem) : []),
      ...summary.plans.flatMap(formatPlan),
      ...formatNextStep(summary, invocation),
    ],
  ];
  return sections.flatMap((lines) => (lines.length > 0 ? ["", ...lines] : []));
}

function formatPlan(plan: PlanSummary): string[] {
  const { isCompleted, branch, carried, baseProblem } = plan;
  const state = `The plan ${formatTitle(plan)} is ${isCompleted ? "completed" : "not finished"}.`;
  if (plan.pullRequest) return [state, `  ${formatPullRequest(plan.pullRequest)}`];
  if (!branch) return [state];
  const work =
    carried.length > 0 ? ` ${singleLine(branch)} has the work of ${formatIds(carried)}.` : "";
  const advice = isCompleted || baseProblem ? formatMergeAdvice(branch, baseProblem) : [];
  return [state + work, ...advice.map((line) => `  ${line}`)];
}

/** The state is the last that a worker saw, so an open one may have been merged since. */
export function formatPullRequest({ url, state }: PullState): string {
  return `Its pull request${state === "open" ? "" : ` is ${state}`}: ${singleLine(url)}`;
}

export function formatTestChange(change: TestChange): string[] {
  return [
    `${formatTitle(change)}: ${singleLine(formatTestFiles(change))}`,
    `  ${shorten(change.reason)}`,
  ];
}

/** A branch that could not take its base is not offered, since the merge would conflict or fail the check. */
export function formatMergeAdvice(branch: string, baseProblem: string | undefined): string[] {
  if (!baseProblem)
    return [`To take the work:  ${style.cyan(printable(commandText(["git", "merge", branch])))}`];
  return [
    `${style.yellow("Warning:")} ${shorten(baseProblem)}`,
    "It is not ready to merge. A worker with an agent gets that as a task, or you can merge and repair it yourself.",
  ];
}

const timeNames: Record<keyof TimeSpent, string> = {
  agentsMs: "agents",
  checksMs: "checks",
  queuedMs: "merge queue",
  waitingMs: "waiting",
  setupMs: "set-up",
};

function formatTimeSpent({ time }: WorkSummary, { isBatched }: Invocation): string[] {
  const parts = Object.entries(timeNames).flatMap(([key, name]) => {
    const milliseconds = time[key as keyof TimeSpent];
    return milliseconds >= 1000 ? `${name} ${formatElapsed(milliseconds)}` : [];
  });
  if (parts.length === 0) return [];
  const isQueueSlow = time.queuedMs > 5000 && time.queuedMs > time.checksMs && time.checksMs > 1000;
  return [
    style.dim(`Time, summed over tasks: ${parts.join(", ")}`),
    ...(isQueueSlow && !isBatched
      ? ["Tasks waited long for their checks. With --batch 8, one check covers several."]
      : []),
  ];
}

function formatSection<Item>(
  title: string,
  items: Item[],
  format: (item: Item) => string[],
): string[] {
  if (items.length === 0) return [];
  const more = items.length > maxEntries ? [`and ${items.length - maxEntries} more`] : [];
  const lines = [...items.slice(0, maxEntries).flatMap(format), ...more];
  return [`${title}:`, ...lines.map((line) => `  ${line}`)];
}

type FormatCommand = (...words: string[]) => string;

function formatFailure(failure: TaskFailure, command: FormatCommand): string[] {
  const { attempts, cause, output, run } = failure;
  const tail = getOutputExcerpt(failure, outputLines);
  return [
    `${formatTitle(failure)}, after ${formatCount(attempts, "attempt")}: ${shorten(cause)}`,
    ...tail.map((line) => style.dim(`  │ ${shorten(line)}`)),
    ...(output && run ? [style.dim(`  All of it: ${command("output", run)}`)] : []),
  ];
}

function formatObstacle(obstacle: Obstacle, command: FormatCommand): string[] {
  const { id, kind, reason } = obstacle;
  const commands =
    kind === "question"
      ? [command("answer", id, "TEXT")]
      : kind === "review"
        ? [command("diff", id), command("approve", id)]
        : [];
  const next = commands.map(style.cyan).join(style.dim(" · "));
  return [`${formatTitle(obstacle)}: ${shorten(reason)}`, ...(next ? [`  ${next}`] : [])];
}

function shorten(text: string): string {
  return clip(singleLine(text), 400);
}

function formatNextStep(
  { failed, obstacles, stopped, waiting }: WorkSummary,
  { argv }: Invocation,
): string[] {
  const held = [
    ...failed.filter((id) => !stopped?.spared?.includes(id)),
    ...obstacles.filter(({ kind }) => kind === "failed").map(({ id }) => id),
  ];
  if (held.length + waiting.length === 0 && !stopped) return [];
  const isRefused = stopped?.reason === "refused";
  const options = [
    ...(isRefused ? ["--allow", "edit"] : []),
    ...(held.length > 0 ? ["--unhold", held.join(",")] : []),
  ];
  const purpose = isRefused
    ? "To let it edit"
    : held.length + failed.length > 0
      ? "To retry"
      : "To go on";
  return [`${purpose}:  ${style.cyan(repeatCommand(argv, options))}`];
}
