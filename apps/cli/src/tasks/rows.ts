import { defaultPriority, formatIds, singleLine, type Task, type TaskId } from "@tasks/core";
import { flattenTree } from "@tasks/formats/tree";
import { table } from "../terminal/layout.js";
import { getTerminalWidth, style } from "../terminal/style.js";
import { formatStageLabel } from "./stages.js";

const maxIndent = 6;

/** `#3 Write the tests`. */
export function formatTitle({ id, subject }: Pick<Task, "id" | "subject">): string {
  return `${style.bold(`#${id}`)} ${singleLine(subject)}`;
}

export function joinFacts(facts: (string | false | undefined)[]): string {
  return facts.filter(Boolean).join(style.dim(" · "));
}

export function formatOwner({ owner }: Task): string | undefined {
  return owner && style.magenta(singleLine(owner));
}

/** Why an unfinished task cannot be claimed, and the progress of its subtasks. */
export function describeBlockers(task: Task, { brief = false } = {}): string[] {
  if (task.status === "completed") return [];
  const { hold, openBlockers, blockedAncestor, subtasks, openSubtasks } = task;
  const named = openBlockers.slice(0, brief ? 1 : 3);
  const others = openBlockers.length - named.length;
  const blockers = formatIds(named) + (others > 0 ? ` +${others}` : "");
  const progress = `${subtasks.length - openSubtasks.length}/${subtasks.length}`;
  return [
    hold &&
      style.yellow(`${task.holdKind ?? "hold"}: ${singleLine(hold).replace(/^Failed: /, "")}`),
    blockers && style.dim(`blocked by ${blockers}`),
    blockedAncestor && style.dim(`blocked through parent #${blockedAncestor}`),
    subtasks.length > 0 && style.dim(`${progress} subtasks`),
  ].filter((fact): fact is string => Boolean(fact));
}

export interface TreeRow {
  task: Task;
  /** What goes before the subject: nothing at the top, an indented `└` for a subtask. */
  indent: string;
}

/** The same tasks, with each subtask moved under its parent if that is among them. */
export function toTreeRows(tasks: readonly Task[]): TreeRow[] {
  return flattenTree(tasks).map(({ task, depth }) => {
    const indent = depth === 0 ? "" : `${"  ".repeat(Math.min(depth, maxIndent) - 1)}└ `;
    return { task, indent: style.dim(indent) };
  });
}

export function renderTaskTable(tasks: readonly Task[]): string[] {
  const rows = toTreeRows(tasks).map(({ task, indent }) => [
    style.bold(`#${task.id}`),
    formatStageLabel(task.stage),
    task.priority === defaultPriority
      ? ""
      : style[task.priority < defaultPriority ? "red" : "dim"](`P${task.priority}`),
    indent + singleLine(task.subject),
    joinFacts([
      formatOwner(task),
      ...describeBlockers(task),
      task.parent && !indent && style.dim(`part of #${task.parent}`),
      task.labels.length > 0 && style.cyan(`[${singleLine(task.labels.join(", "))}]`),
    ]),
  ]);
  return table(rows, { width: getTerminalWidth(), flexible: 3, alignRight: [0] });
}

export function formatNowReady(unblocked: TaskId[]): string[] {
  return unblocked.length > 0 ? [`Now ready: ${formatIds(unblocked)}`] : [];
}
