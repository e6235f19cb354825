import { formatIds, printable, singleLine, type Task } from "@tasks/core";
import type { LandedTask, PlanReport, Report, WorkerStatus } from "@tasks/worker";
import { formatUsage } from "../tasks/job.js";
import { formatTitle, joinFacts } from "../tasks/rows.js";
import { formatCount, formatNumber, formatTime } from "../terminal/format.js";
import { table, wrap } from "../terminal/layout.js";
import { getTerminalWidth, style } from "../terminal/style.js";
import { formatUntil } from "./event-lines.js";
import { formatMergeAdvice, formatPullRequest, formatTestChange } from "./summary.js";

const maxLanded = 200;
const maxResultLines = 12;

/** What needs a person first, then what landed, and then how to take it. */
export function formatReport(report: Report, attention: string[], openTasks: Task[]): string[] {
  const { completed, missing, failed, waiting, remaining, landed, branch, isMerged, worker } =
    report;
  const headline = joinFacts([
    style.green(`${formatNumber(completed.length)} completed`),
    missing.length > 0 && style.red(`${formatNumber(missing.length)} missing`),
    failed.length > 0 && style.red(`${formatNumber(failed.length)} failed`),
    waiting.length > 0 && style.yellow(`${formatNumber(waiting.length)} waiting for you`),
    remaining.length > 0 && `${formatNumber(remaining.length)} left`,
    formatUsage(report.usage) ?? false,
  ]);
  const planIds = new Set(report.plans.map(({ id }) => id));
  const loose = landed.filter(({ plan = "" }) => !planIds.has(plan));
  const section = (title: string, lines: string[]): string[] =>
    lines.length > 0 ? [style.bold(title), ...lines.map((line) => `  ${line}`)] : [];
  const isIdle = worker?.state === "finished" || worker?.state === "died";
  // The last worker's command, such as a trial with --run, was not chosen for tasks that came after it.
  const endedAt = worker?.endedAt ?? Number.POSITIVE_INFINITY;
  const hasMore = openTasks.some(({ createdAt }) => !createdAt || Date.parse(createdAt) <= endedAt);
  // Missing work alone is no reason to merge a branch that has nothing new.
  const isBehindOnly = report.isAhead === false;
  const sections = [
    [style.bold(headline), ...(worker ? formatWorker(worker) : [])],
    attention,
    section("Check this", listWarnings(report).map(singleLine)),
    section("Changes to tests and checks", report.testChanges.flatMap(formatTestChange)),
    section("Completed", formatCompleted(loose, missing)),
    ...report.plans.map((plan) => formatPlan(plan, report)),
    remaining.length > 0 ? [`Still to do: ${formatIds(remaining)}`] : [],
    [
      ...(report.otherBranches ?? []).flatMap((name) => formatMergeAdvice(name, undefined)),
      ...(branch && isMerged ? [`Your checkout has all of ${singleLine(branch)}.`] : []),
      ...(branch && !isMerged && !isBehindOnly
        ? formatMergeAdvice(branch, worker?.baseProblem)
        : []),
      ...(isIdle && hasMore && worker.commandLine
        ? [`To go on:  ${style.cyan(printable(worker.commandLine))}`]
        : []),
    ],
  ];
  return sections.flatMap((lines) => (lines.length > 0 ? ["", ...lines] : [])).slice(1);
}

function formatPlan(plan: PlanReport, { landed, missing, worker }: Report): string[] {
  const { id, title, summary, status, completed, remaining, mergeName, isMerged, isAhead } = plan;
  const isCompleted = status === "completed";
  const total = formatCount(completed.length + remaining.length, "task");
  const progress = isCompleted
    ? style.green("completed")
    : `${formatNumber(completed.length)} of ${total} done`;
  const { baseProblem } = worker?.plans?.find((each) => each.id === id) ?? {};
  const isOffered =
    !plan.pullRequest && mergeName && isAhead && !isMerged && (isCompleted || baseProblem);
  const lines = [
    ...(summary && isCompleted ? formatResult(summary, "") : []),
    ...formatCompleted(
      landed.filter((task) => task.plan === id && task.id !== id),
      missing,
    ),
    ...(isMerged && completed.length > 0
      ? [`Your checkout has all of ${singleLine(plan.branch)}.`]
      : []),
    ...(plan.pullRequest ? [formatPullRequest(plan.pullRequest)] : []),
    ...(isOffered
      ? [
          `To read it:  ${style.cyan(`tasks diff ${id}`)}`,
          ...formatMergeAdvice(mergeName, baseProblem),
        ]
      : []),
  ];
  const heading = style.bold(`Plan #${id} ${singleLine(title)}`);
  return [
    joinFacts([heading, progress, singleLine(plan.branch)]),
    ...lines.map((line) => `  ${line}`),
  ];
}

/** A row for each task, with its agent's result below. */
function formatCompleted(tasks: LandedTask[], missing: string[]): string[] {
  const shown = tasks.slice(-maxLanded);
  const rows = table(
    shown.map((task) => formatLanded(task, missing.includes(task.id))),
    { width: getTerminalWidth() - 2, flexible: 0, keep: 0.4 },
  );
  const earlier = tasks.length - shown.length;
  return [
    ...shown.flatMap(({ id, result }, at) => [
      rows[at] ?? "",
      ...(result ? formatResult(result, "  ", id) : []),
    ]),
    ...(earlier > 0 ? [`and ${formatNumber(earlier)} earlier; --json has them all`] : []),
  ];
}

/** A warning tends to come last, so a long result loses its middle. */
function formatResult(text: string, indent: string, id?: string): string[] {
  const lines = wrap(printable(text).trim(), Math.min(getTerminalWidth(), 200) - 8).filter(Boolean);
  const half = maxResultLines / 2;
  const isCut = id !== undefined && lines.length > maxResultLines + 1;
  const shown = isCut
    ? [...lines.slice(0, half), `… tasks show ${id} has the rest`, ...lines.slice(-half)]
    : lines;
  return shown.map((line) => `${indent}${style.dim("│")} ${line}`);
}

function listWarnings({ missing, unreadable, gitError, remaining, worker }: Report): string[] {
  return [
    missing.length > 0 &&
      `The work of ${formatIds(missing)} is missing: it is neither on its branch nor in your checkout. To have a task done again: tasks update ID --status pending`,
    unreadable.length > 0 &&
      `The jobs of ${formatIds(unreadable)} were stored by a newer version of tasks, or are damaged.`,
    gitError && `It is not known where the work is. ${gitError}`,
    ...(worker?.leftOut ?? []).map(
      ({ id, reason }) => remaining.includes(id) && `The worker left #${id}. ${reason}`,
    ),
    ...(worker?.warnings ?? []),
  ].filter((warning): warning is string => Boolean(warning));
}

export function formatSize({
  files,
  additions,
  deletions,
}: NonNullable<LandedTask["size"]>): string {
  return `${formatCount(files, "file")}, +${additions} -${deletions}`;
}

function formatLanded(task: LandedTask, isMissing: boolean): string[] {
  const { commit, unchanged, unmerged, size, usage } = task;
  if (unmerged)
    return [formatTitle(task), "", style.yellow(`not merged: see ${singleLine(unmerged)}`), ""];
  if (isMissing)
    return [formatTitle(task), style.dim(commit?.slice(0, 7) ?? ""), style.red("missing"), ""];
  const change = unchanged ? "no file changed" : size?.files ? formatSize(size) : "";
  return [
    formatTitle(task),
    style.dim(unchanged ? "" : (commit?.slice(0, 7) ?? "")),
    joinFacts([change || false, task.withoutCheck === true && style.yellow("unchecked")]),
    style.dim(formatUsage(usage) ?? ""),
  ];
}

function formatWorker({
  state,
  startedAt,
  endedAt = 0,
  pausedUntil = 0,
  active,
  stopped,
}: WorkerStatus): string[] {
  const phrase = {
    working: `is working on ${formatIds(active) || "the list"}`,
    waiting: "is waiting",
    paused: `is paused until ${formatUntil(pausedUntil)}`,
    finished: `ended at ${formatTime(endedAt)}`,
    died: "was killed",
  }[state];
  return [
    style.dim(`The worker started at ${formatTime(startedAt)}, and ${phrase}.`),
    ...(stopped ? [printable(stopped.message)] : []),
  ];
}
