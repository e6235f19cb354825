import {
  type Counts,
  chooseRows,
  type Rows,
  type Snapshot,
  singleLine,
  stageMarks,
  type Task,
} from "@tasks/core";
import { describeJob } from "../tasks/job.js";
import {
  describeBlockers,
  formatOwner,
  joinFacts,
  type TreeRow,
  toTreeRows,
} from "../tasks/rows.js";
import { formatUnfinishedCounts, paintStage } from "../tasks/stages.js";
import { formatDuration, formatNumber } from "../terminal/format.js";
import { measureWidth, table, truncate } from "../terminal/layout.js";
import { style } from "../terminal/style.js";

export interface FrameOptions {
  title: string;
  /** No line is wider. */
  width: number;
  /** The maximum number of lines. */
  height?: number;
  /** The maximum number of tasks. Default: as many as fit `height`, or 10 without one. */
  rows?: number;
  now?: number;
  /** A mark in place of the spinner, for a frame that is printed once. */
  still?: boolean;
}

/** With `overflow`, the tasks are rows that have been chosen already. */
type FrameData = Pick<Snapshot, "tasks" | "counts"> & Partial<Snapshot> & Pick<Rows, "overflow">;

const spinnerStepMs = 100;
const spinner = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const narrowWidth = 60;

export function getSpinnerFrame(now: number): string {
  return spinner.charAt(Math.floor(now / spinnerStepMs) % spinner.length);
}

/** The lines that show a list at one moment. */
export function renderFrame(snapshot: FrameData, options: FrameOptions): string[] {
  const { title, width, height = Infinity, now = Date.now() } = options;
  const { tasks, counts, folded, overflow, warnings = [] } = snapshot;
  const name = style.bold(truncate(singleLine(title), Math.floor(width * 0.4)));
  const warning = renderWarnings(warnings);
  const fit = (lines: string[]): string[] =>
    lines.slice(0, height).map((line) => truncate(line, width));

  if (folded) {
    const what = counts.total > 1 ? `${formatNumber(counts.total)} tasks` : "tasks";
    return fit([`${name}  ${style.green(`✓ All ${what} completed`)}`, ...warning]);
  }
  if (tasks.length === 0) {
    return fit([`${name}  No tasks yet.`, ...warning, 'Add one: tasks add "Design the schema"']);
  }
  const header = [...renderHeader(name, counts, width), ...warning, ""];
  const room = height - header.length;
  const wanted = options.rows ?? (height === Infinity ? 10 : Infinity);
  // Unless all tasks are shown, one line goes to the count of the rest.
  const rows = tasks.length <= Math.min(wanted, room) ? tasks.length : Math.min(wanted, room - 1);
  const choice = overflow
    ? { shown: [...tasks], overflow }
    : chooseRowsCached(tasks, Math.max(0, rows), now);
  return fit([...header, ...renderTaskLines(choice, { ...options, now })]);
}

function renderWarnings([first, ...others]: string[]): string[] {
  const count = others.length > 0 ? `${others.length + 1} warnings: ` : "";
  return first === undefined ? [] : [style.yellow(`! ${count}${singleLine(first)}`)];
}

export function renderHeader(name: string, counts: Counts, width: number): string[] {
  const done = `${formatNumber(counts.completed)}/${formatNumber(counts.total)} done`;
  const bar = renderProgressBar(counts, Math.min(30, width - measureWidth(name) - done.length - 4));
  const lines = [[name, bar, done].filter(Boolean).join("  ")];
  for (const [at, count] of formatUnfinishedCounts(counts).entries()) {
    const joined = joinFacts([lines.at(-1), count]);
    if (at > 0 && measureWidth(joined) <= width) lines[lines.length - 1] = joined;
    else lines.push(count);
  }
  return lines;
}

function renderProgressBar({ completed, in_progress, total }: Counts, length: number): string {
  if (length < 4) return "";
  const done = Math.floor((completed / total) * length);
  const active = Math.min(length - done, Math.ceil((in_progress / total) * length));
  return (
    style.green("█".repeat(done)) +
    style.cyan("▒".repeat(active)) +
    style.dim("░".repeat(length - done - active))
  );
}

function renderTaskLines(
  { shown, overflow }: Rows,
  options: FrameOptions & { now: number },
): string[] {
  // A truncated list is in order of importance, which a tree layout would destroy.
  const treeRows = overflow ? shown.map((task) => ({ task, indent: "" })) : toTreeRows(shown);
  const idWidth = shown.reduce((widest, { id }) => Math.max(widest, id.length + 1), 0);
  const cells = treeRows.map((treeRow) => toRow(treeRow, idWidth, options));
  return [
    ...table(cells, { width: options.width, flexible: 0, keep: 0.55 }),
    ...(overflow ? [style.dim(overflow)] : []),
  ];
}

const lastChoices = new WeakMap<readonly Task[], { key: string; choice: Rows }>();

/** Memoized, because choosing rows scans the whole list and the spinner repaints often. */
function chooseRowsCached(tasks: readonly Task[], rows: number, now: number): Rows {
  const key = `${rows} ${Math.floor(now / 1000)}`;
  const last = lastChoices.get(tasks);
  const choice = last?.key === key ? last.choice : chooseRows(tasks, { rows, now });
  lastChoices.set(tasks, { key, choice });
  return choice;
}

function toRow(
  { task, indent }: TreeRow,
  idWidth: number,
  { width, now, still }: FrameOptions & { now: number },
): string[] {
  const { id, stage, subject, activeForm, startedAt } = task;
  const isActive = stage === "in_progress";
  const brief = width < narrowWidth;
  const mark = isActive && !still ? getSpinnerFrame(now) : stageMarks[stage];
  const text = singleLine((isActive && activeForm) || subject);
  const weighted = isActive ? style.bold(text) : stage === "completed" ? style.dim(text) : text;
  const elapsed = isActive && !brief && startedAt && formatDuration(now - Date.parse(startedAt));
  return [
    `${paintStage(stage, mark)} ${style.dim(`#${id}`.padEnd(idWidth))} ${indent}${weighted}`,
    joinFacts([
      stage === "abandoned" && style.red("abandoned"),
      stage === "completed" ? style.dim(singleLine(task.owner ?? "")) : formatOwner(task),
      ...describeJob(task)
        .slice(0, brief ? 1 : undefined)
        .map(style.dim),
      elapsed && style.dim(elapsed),
      ...describeBlockers(task, { brief }),
    ]),
  ];
}
