import { compareIds, sortedIds, type TaskId } from "../model/ids.js";
import { type Entry, isInternal, isReadable, type StoredTask } from "../model/task.js";

/** Tasks by id, working or archived. The rules read nothing else. */
export interface Graph {
  get(id: TaskId): Entry | undefined;
  /** For a graph that stands still: the nearest task, from each one up, that holds back its subtasks. */
  readonly heldBackBy?: Map<TaskId, Entry | undefined>;
}

/** The graph for a pass over many tasks, during which it must not change. */
export function standingStill(graph: Graph): Graph {
  return graph.heldBackBy ? graph : { get: (id) => graph.get(id), heldBackBy: new Map() };
}

/** A task that cannot be read is open. One that exists nowhere is not. */
export function isOpen(entry: Entry | undefined): boolean {
  return entry !== undefined && ("unreadable" in entry || entry.status !== "completed");
}

export function openAmong(ids: readonly TaskId[], graph: Graph): TaskId[] {
  return ids.filter((id) => isOpen(graph.get(id)));
}

function anyOpen(ids: readonly TaskId[], graph: Graph): boolean {
  return ids.some((id) => isOpen(graph.get(id)));
}

/** Nearest first. Ends at a loop, which another program may have written. */
export function* ancestorsOf(task: StoredTask, graph: Graph): Generator<Entry> {
  const seen = new Set([task.id]);
  for (let id = task.parent; id !== undefined && !seen.has(id); ) {
    seen.add(id);
    const ancestor = graph.get(id);
    if (ancestor) yield ancestor;
    id = isReadable(ancestor) ? ancestor.parent : undefined;
  }
}

export function blockedAncestorOf(task: StoredTask, graph: Graph): Entry | undefined {
  if (task.parent === undefined) return undefined;
  const { heldBackBy } = graph;
  const passed: TaskId[] = [];
  let found: Entry | undefined;
  for (const ancestor of ancestorsOf(task, graph)) {
    if (heldBackBy?.has(ancestor.id)) {
      found = heldBackBy.get(ancestor.id);
      break;
    }
    passed.push(ancestor.id);
    if (!isReadable(ancestor) || ancestor.hold || anyOpen(ancestor.blockedBy, graph)) {
      found = ancestor;
      break;
    }
    // In a loop the walk ends short of the task itself, so the answer holds for no other.
    if (ancestor.parent === task.id) return undefined;
  }
  for (const id of passed) heldBackBy?.set(id, found);
  return found?.id === task.id ? undefined : found;
}

/** The open blockers that reach a task only through its ancestors. */
export function findInheritedBlockers(task: StoredTask, graph: Graph): TaskId[] {
  const blockers = new Set<TaskId>();
  const seen = new Set([task.id]);
  let ancestor = blockedAncestorOf(task, graph);
  while (isReadable(ancestor) && !seen.has(ancestor.id)) {
    seen.add(ancestor.id);
    for (const id of openAmong(ancestor.blockedBy, graph)) blockers.add(id);
    ancestor = blockedAncestorOf(ancestor, graph);
  }
  for (const id of task.blockedBy) blockers.delete(id);
  return sortedIds(blockers);
}

/** Whether the task waits on other tasks: a blocker, a subtask or an ancestor. */
export function isBlocked(task: StoredTask, graph: Graph): boolean {
  return (
    anyOpen(task.blockedBy, graph) ||
    anyOpen(task.subtasks, graph) ||
    blockedAncestorOf(task, graph) !== undefined
  );
}

/** Whether nothing but its owner could stand between the task and a taker. */
export function isWorkable(task: StoredTask, graph: Graph): boolean {
  if (task.status === "completed" || task.hold || task.archived || task.provisional) return false;
  return !isInternal(task) && !isBlocked(task, graph);
}

export function isReady(task: StoredTask, graph: Graph): boolean {
  return task.status === "pending" && task.owner === undefined && isWorkable(task, graph);
}

/** The order in which tasks are handed out. */
export function byUrgency(a: StoredTask, b: StoredTask): number {
  return a.priority - b.priority || compareIds(a.id, b.id);
}

/** The tasks that readiness reads directly. */
export function referencesOf(task: StoredTask): TaskId[] {
  return task.blockedBy.concat(task.subtasks, task.parent ?? []);
}
