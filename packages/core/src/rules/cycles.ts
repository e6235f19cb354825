import type { TaskId } from "../model/ids.js";
import { isReadable } from "../model/task.js";
import type { Graph } from "./readiness.js";

/** A stored link: `task` names `other` as a blocker or as its parent. */
export interface Link {
  task: TaskId;
  kind: "blockedBy" | "parent";
  other: TaskId;
}

export interface Cycle {
  /** Removing this link breaks the cycle. */
  link: Link;
  /** Such as `#1 → #2 → #1`, where each task waits for the next. */
  path: string;
}

/**
 * The start or the end of a task. A start waits for the parent's start and the blockers' ends.
 * An end waits for the task's start and the subtasks' ends. A cycle among these is a deadlock.
 */
export type Milestone = `${"start" | "end"} ${TaskId}`;

interface Wait {
  on: Milestone;
  link?: Link;
}

interface Step {
  milestone: Milestone;
  waits: Wait[];
  /** The wait being followed. */
  current?: Wait;
}

/**
 * Finds the cycles, reachable from `roots`, that hold a link for which `isSuspect` is true.
 * It goes on as if each reported link were gone, so removing them all leaves no such cycle.
 */
export function* findCycles(
  graph: Graph,
  roots: Iterable<TaskId>,
  isSuspect: (link: Link) => boolean,
): Generator<Cycle> {
  const finished = new Set<Milestone>();
  const broken = new Set<string>();
  const stack: Step[] = [];
  const depths = new Map<Milestone, number>();
  const enter = (milestone: Milestone): void => {
    depths.set(milestone, stack.length);
    stack.push({ milestone, waits: getWaits(milestone, graph) });
  };
  const unwindTo = (length: number): void => {
    for (const step of stack.splice(length)) depths.delete(step.milestone);
  };

  for (const root of roots) {
    if (!finished.has(toEnd(root))) enter(toEnd(root));
    for (let step = stack.at(-1); step; step = stack.at(-1)) {
      const wait = step.waits.pop();
      step.current = wait;
      if (!wait) {
        finished.add(step.milestone);
        unwindTo(stack.length - 1);
        continue;
      }
      if (finished.has(wait.on) || (wait.link && broken.has(getKey(wait.link)))) continue;
      const from = depths.get(wait.on);
      if (from === undefined) {
        enter(wait.on);
        continue;
      }
      const at = findStepToBreak(stack, from, isSuspect);
      const link = stack[at]?.current?.link;
      if (!link) continue;
      yield { link, path: describePath(stack, from) };
      broken.add(getKey(link));
      unwindTo(at + 1);
    }
  }
}

function getKey({ task, kind, other }: Link): string {
  return `${task} ${kind} ${other}`;
}

export function toEnd(id: TaskId): Milestone {
  return `end ${id}`;
}

export function getTaskId(milestone: Milestone): TaskId {
  return milestone.slice(milestone.indexOf(" ") + 1);
}

export function getWaits(milestone: Milestone, graph: Graph): Wait[] {
  const task = graph.get(getTaskId(milestone));
  if (!isReadable(task)) return [];
  const { id, parent } = task;
  if (milestone.startsWith("end")) {
    const subtasks = task.subtasks.map(
      (child): Wait => ({ on: toEnd(child), link: { task: child, kind: "parent", other: id } }),
    );
    return [...subtasks, { on: `start ${id}` }];
  }
  const waits = task.blockedBy.map(
    (other): Wait => ({ on: toEnd(other), link: { task: id, kind: "blockedBy", other } }),
  );
  if (parent)
    waits.push({ on: `start ${parent}`, link: { task: id, kind: "parent", other: parent } });
  return waits;
}

/**
 * The last step that follows a suspect link, or -1. It prefers to break a blocker link over a
 * parent link.
 */
function findStepToBreak(stack: Step[], from: number, isSuspect: (link: Link) => boolean): number {
  let parentStep = -1;
  for (let at = stack.length - 1; at >= from; at--) {
    const link = stack[at]?.current?.link;
    if (!link || !isSuspect(link)) continue;
    if (link.kind === "blockedBy") return at;
    parentStep = Math.max(parentStep, at);
  }
  return parentStep;
}

function describePath(stack: Step[], from: number): string {
  const maxSteps = 60;
  const names = (steps: Step[]): string[] =>
    steps
      .map((step) => `#${getTaskId(step.milestone)}`)
      .filter((name, at, all) => name !== all[at - 1]);
  const path =
    stack.length - from <= maxSteps
      ? names(stack.slice(from))
      : [...names(stack.slice(from, from + 10)), "…", ...names(stack.slice(-10))];
  if (path.length === 1 || path.at(-1) !== path[0]) path.push(path[0] as string);
  return path.join(" → ");
}
