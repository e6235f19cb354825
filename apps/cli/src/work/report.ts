import { formatIds, printable, singleLine } from "@tasks/core";
import type { LandedTask, Report, WorkerStatus } from "@tasks/worker";
import { formatUsage } from "../tasks/job.js";
import { formatTitle, joinFacts } from "../tasks/rows.js";
import { formatCount, formatNumber, formatTime } from "../terminal/format.js";
import { table } from "../terminal/layout.js";
import { getTerminalWidth, style } from "../terminal/style.js";
import { formatUntil } from "./event-lines.js";
import { formatMergeAdvice, formatTestChange } from "./summary.js";

const maxLanded = 200;

/** What needs a person first, then what landed, and then how to take it. */
export function formatReport(report: Report, attention: string[]): string[] {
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
  const earlier =
    landed.length > maxLanded
      ? [`and ${formatNumber(landed.length - maxLanded)} earlier; --json has them all`]
      : [];
  const rows = table(
    landed.slice(-maxLanded).map((task) => formatLanded(task, missing.includes(task.id))),
    {
      width: getTerminalWidth() - 2,
      flexible: 0,
      keep: 0.4,
    },
  );
  const section = (title: string, lines: string[]): string[] =>
    lines.length > 0 ? [style.bold(title), ...lines.map((line) => `  ${line}`)] : [];
  const isIdle = worker?.state === "finished" || worker?.state === "died";
  const hasMore = failed.length + waiting.length + remaining.length > 0;
  // Missing work alone is no reason to merge a branch that has nothing new.
  const isBehindOnly = report.isAhead === false;
  const sections = [
    [style.bold(headline), ...(worker ? formatWorker(worker) : [])],
    attention,
    section("Check this", listWarnings(report).map(singleLine)),
    section("Changes to tests and checks", report.testChanges.flatMap(formatTestChange)),
    section("Completed", [...rows, ...earlier]),
    remaining.length > 0 ? [`Still to do: ${formatIds(remaining)}`] : [],
    [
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

function listWarnings({ missing, unreadable, gitError, worker }: Report): string[] {
  return [
    missing.length > 0 &&
      `The work of ${formatIds(missing)} is missing: it is neither on its branch nor in your checkout. To have a task done again: tasks update ID --status pending`,
    unreadable.length > 0 &&
      `The jobs of ${formatIds(unreadable)} were stored by a newer version of tasks, or are damaged.`,
    gitError && `It is not known where the work is. ${gitError}`,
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
