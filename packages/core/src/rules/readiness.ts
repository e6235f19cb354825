import { compareIds, sortedIds, type TaskId } from "../model/ids.js";
import { type Entry, isInternal, isReadable, type StoredTask } from "../model/task.js";

/** Tasks by id, working or archived. The rules read nothing else. */
export interface Graph {
  get(id: TaskId): Entry | undefined;
  /**
   * A cache for an unchanging graph: each task's nearest blocked ancestor, counting the task
   * itself.
   */
  readonly blockedAncestors?: Map<TaskId, Entry | undefined>;
  /** A cache of the same kind: the plan that each task is part of. */
  readonly plans?: Map<TaskId, TaskId | undefined>;
}

/** Adds a cache for a pass over many tasks. The graph must not change during the pass. */
export function memoizeGraph(graph: Graph): Graph {
  return graph.blockedAncestors
    ? graph
    : { get: (id) => graph.get(id), blockedAncestors: new Map(), plans: new Map() };
}

/** An unreadable task counts as open. A missing one does not. */
export function isOpen(entry: Entry | undefined): boolean {
  return entry !== undefined && ("unreadable" in entry || entry.status !== "completed");
}

export function filterOpen(ids: readonly TaskId[], graph: Graph): TaskId[] {
  return ids.filter((id) => isOpen(graph.get(id)));
}

function hasOpen(ids: readonly TaskId[], graph: Graph): boolean {
  return ids.some((id) => isOpen(graph.get(id)));
}

/** Nearest first. It stops at a cycle, which another program may have written. */
export function* walkAncestors(task: StoredTask, graph: Graph): Generator<Entry> {
  const seen = new Set([task.id]);
  for (let id = task.parent; id !== undefined && !seen.has(id); ) {
    seen.add(id);
    const ancestor = graph.get(id);
    if (ancestor) yield ancestor;
    id = isReadable(ancestor) ? ancestor.parent : undefined;
  }
}

export function findBlockedAncestor(task: StoredTask, graph: Graph): Entry | undefined {
  if (task.parent === undefined) return undefined;
  const { blockedAncestors } = graph;
  const passed: TaskId[] = [];
  let found: Entry | undefined;
  for (const ancestor of walkAncestors(task, graph)) {
    if (blockedAncestors?.has(ancestor.id)) {
      found = blockedAncestors.get(ancestor.id);
      break;
    }
    passed.push(ancestor.id);
    if (!isReadable(ancestor) || ancestor.hold || hasOpen(ancestor.blockedBy, graph)) {
      found = ancestor;
      break;
    }
    // In a cycle of parents the result depends on the starting task, so it cannot be cached.
    if (ancestor.parent === task.id) return undefined;
  }
  for (const id of passed) blockedAncestors?.set(id, found);
  return found?.id === task.id ? undefined : found;
}

/** The open blockers that reach a task only through its ancestors. */
export function findInheritedBlockers(task: StoredTask, graph: Graph): TaskId[] {
  const blockers = new Set<TaskId>();
  const seen = new Set([task.id]);
  let ancestor = findBlockedAncestor(task, graph);
  while (isReadable(ancestor) && !seen.has(ancestor.id)) {
    seen.add(ancestor.id);
    for (const id of filterOpen(ancestor.blockedBy, graph)) blockers.add(id);
    ancestor = findBlockedAncestor(ancestor, graph);
  }
  for (const id of task.blockedBy) blockers.delete(id);
  return sortedIds(blockers);
}

export function isEmptyPlan(task: StoredTask): boolean {
  return task.branch !== undefined && task.subtasks.length === 0;
}

/** Whether the task waits on other tasks: a blocker, a subtask or an ancestor. */
export function isBlocked(task: StoredTask, graph: Graph): boolean {
  return (
    isEmptyPlan(task) ||
    hasOpen(task.blockedBy, graph) ||
    hasOpen(task.subtasks, graph) ||
    findBlockedAncestor(task, graph) !== undefined
  );
}

/** True if the task could be claimed, ignoring ownership. */
export function isWorkable(task: StoredTask, graph: Graph): boolean {
  if (task.status === "completed" || task.hold || task.archived || task.provisional) return false;
  return !isInternal(task) && !isBlocked(task, graph);
}

export function isReady(task: StoredTask, graph: Graph): boolean {
  return task.status === "pending" && task.owner === undefined && isWorkable(task, graph);
}

/** The order in which tasks are handed out. */
export function compareByPriority(a: StoredTask, b: StoredTask): number {
  return a.priority - b.priority || compareIds(a.id, b.id);
}

/** The tasks that readiness reads directly. */
export function referencesOf(task: StoredTask): TaskId[] {
  return task.blockedBy.concat(task.subtasks, task.parent ?? []);
}
