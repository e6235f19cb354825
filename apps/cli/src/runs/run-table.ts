import { singleLine } from "@tasks/core";
import { activeMs, describeStatus, type RunStatus, type TaskState } from "@tasks/runtime";
import { formatCount, formatDuration } from "../terminal/format.js";
import { table } from "../terminal/layout.js";
import { type Colour, style } from "../terminal/style.js";

const colours: Record<RunStatus, Colour> = {
  pending: "dim",
  running: "cyan",
  completed: "green",
  failed: "red",
  killed: "yellow",
};

export function formatSize(bytes: number): string {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 4);
  const amount = bytes / 1024 ** power;
  return `${amount.toFixed(power > 0 && amount < 10 ? 1 : 0)} ${["B", "KB", "MB", "GB", "TB"][power]}`;
}

/** `b3kf9x2ma failed: Exit code 3`. */
export function formatRunStatus(run: TaskState): string {
  return `${run.id} ${singleLine(describeStatus(run))}`;
}

export function renderRunTable(runs: TaskState[], width: number): string[] {
  const rows = runs.map((run) => [
    style.bold(run.id),
    run.pausedAt === undefined ? style[colours[run.status]](run.status) : style.yellow("paused"),
    formatDuration(activeMs(run)),
    formatSize(run.outputOffset),
    singleLine(run.description),
    style.dim(singleLine(describeProgress(run))),
  ]);
  return table(rows, { width, flexible: 4, alignRight: [2, 3] });
}

function describeProgress(run: TaskState): string {
  if (run.error) return run.error;
  if (run.type === "remote_agent") return run.remoteState ?? "";
  if (run.type === "monitor_mcp") return formatCount(run.changeCount, "change");
  if (run.type !== "local_agent") return "";
  const { toolUseCount, tokenCount, recentActivities } = run.progress;
  const latest = run.status === "running" && recentActivities.at(-1)?.description;
  return [formatCount(toolUseCount, "tool use"), formatCount(tokenCount, "token"), latest]
    .filter(Boolean)
    .join(", ");
}
