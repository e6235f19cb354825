import { defaultPriority, formatIds, singleLine, type Task, type TaskId } from "@tasks/core";
import { table } from "../terminal/layout.js";
import { style, terminalWidth } from "../terminal/style.js";
import { stageLabel } from "./stages.js";

const maxIndent = 6;

/** `#3 Write the tests`. */
export function titleOf({ id, subject }: Pick<Task, "id" | "subject">): string {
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
    hold && style.yellow(`${task.holdKind ?? "hold"}: ${singleLine(hold)}`),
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
  const present = new Set(tasks.map(({ id }) => id));
  const children = new Map<TaskId | undefined, Task[]>();
  for (const task of tasks) {
    const parent = task.parent && present.has(task.parent) ? task.parent : undefined;
    const siblings = children.get(parent) ?? [];
    children.set(parent, siblings);
    siblings.push(task);
  }
  const treeRows = new Map<TaskId, TreeRow>();
  // Another program can write a cycle of parents. Those tasks have no root, so they go last.
  const stack = [...(children.get(undefined) ?? []), ...tasks]
    .reverse()
    .map((task) => ({ task, depth: 0 }));
  for (let next = stack.pop(); next; next = stack.pop()) {
    const { task, depth } = next;
    if (treeRows.has(task.id)) continue;
    const indent = depth === 0 ? "" : `${"  ".repeat(Math.min(depth, maxIndent) - 1)}└ `;
    treeRows.set(task.id, { task, indent: style.dim(indent) });
    for (const child of children.get(task.id)?.toReversed() ?? []) {
      stack.push({ task: child, depth: depth + 1 });
    }
  }
  return [...treeRows.values()];
}

export function taskTable(tasks: readonly Task[]): string[] {
  const rows = toTreeRows(tasks).map(({ task, indent }) => [
    style.bold(`#${task.id}`),
    stageLabel(task.stage),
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
  return table(rows, { width: terminalWidth(), flexible: 3, alignRight: [0] });
}

export function nowReady(unblocked: TaskId[]): string[] {
  return unblocked.length > 0 ? [`Now ready: ${formatIds(unblocked)}`] : [];
}
