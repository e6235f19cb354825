import { formatIds, printable, singleLine } from "@tasks/core";
import { commandText } from "@tasks/runtime";
import type { LandedTask, Report, WorkerStatus } from "@tasks/worker";
import { formatUsage } from "../tasks/job.js";
import { formatTitle, joinFacts } from "../tasks/rows.js";
import { formatCount, formatNumber, formatTime } from "../terminal/format.js";
import { table } from "../terminal/layout.js";
import { getTerminalWidth, style } from "../terminal/style.js";
import { formatUntil } from "./event-lines.js";

const maxLanded = 200;

/** What needs a person first, then what landed, and then how to take it. */
export function formatReport(report: Report, attention: string[]): string[] {
  const { completed, failed, waiting, remaining, landed, branch, isMerged, worker } = report;
  const headline = joinFacts([
    style.green(`${formatNumber(completed.length)} completed`),
    failed.length > 0 && style.red(`${formatNumber(failed.length)} failed`),
    waiting.length > 0 && style.yellow(`${formatNumber(waiting.length)} waiting for you`),
    remaining.length > 0 && `${formatNumber(remaining.length)} left`,
    formatUsage(report.usage) ?? false,
  ]);
  const earlier =
    landed.length > maxLanded
      ? [`and ${formatNumber(landed.length - maxLanded)} earlier; --json has them all`]
      : [];
  const rows = table(landed.slice(-maxLanded).map(formatLanded), {
    width: getTerminalWidth() - 2,
    flexible: 0,
    keep: 0.4,
  });
  const section = (title: string, lines: string[]): string[] =>
    lines.length > 0 ? [style.bold(title), ...lines.map((line) => `  ${line}`)] : [];
  const isIdle = worker?.state === "finished" || worker?.state === "died";
  const hasMore = failed.length + waiting.length + remaining.length > 0;
  const sections = [
    [style.bold(headline), ...(worker ? formatWorker(worker) : [])],
    attention,
    section("Check this", worker?.warnings.map(singleLine) ?? []),
    section("Completed", [...rows, ...earlier]),
    remaining.length > 0 ? [`Still to do: ${formatIds(remaining)}`] : [],
    [
      ...(branch && isMerged ? [`Your checkout has all of ${singleLine(branch)}.`] : []),
      ...(branch && !isMerged
        ? [`To take the work:  ${style.cyan(printable(commandText(["git", "merge", branch])))}`]
        : []),
      ...(isIdle && hasMore && worker.commandLine
        ? [`To go on:  ${style.cyan(printable(worker.commandLine))}`]
        : []),
    ],
  ];
  return sections.flatMap((lines) => (lines.length > 0 ? ["", ...lines] : [])).slice(1);
}

export function formatSize({
  files,
  additions,
  deletions,
}: NonNullable<LandedTask["size"]>): string {
  return `${formatCount(files, "file")}, +${additions} -${deletions}`;
}

function formatLanded(task: LandedTask): string[] {
  const { commit, unchanged, unmerged, size, usage } = task;
  if (unmerged)
    return [formatTitle(task), "", style.yellow(`not merged: see ${singleLine(unmerged)}`), ""];
  const change = unchanged ? "no file changed" : size?.files ? formatSize(size) : "";
  return [
    formatTitle(task),
    style.dim(unchanged ? "" : (commit?.slice(0, 7) ?? "")),
    change,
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
