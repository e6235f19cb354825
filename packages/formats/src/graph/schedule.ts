import type { Status, TaskRef } from "@tasks/core";
import { type Dependencies, sortTopologically } from "./traversal.js";

/** A stored or planned task. Edges refer to a task's `key` or, if it has none, its `id`. */
export interface GraphTask {
  id?: TaskRef;
  key?: TaskRef;
  blockedBy?: readonly TaskRef[];
  blocks?: readonly TaskRef[];
  parent?: TaskRef;
  status?: Status;
  hold?: string;
  owner?: string;
}

/** The start or the end of a task. */
export interface TaskEvent<Task> {
  task: Task;
  isEnd: boolean;
  waitsFor: TaskEvent<Task>[];
}

/**
 * Orders the starts and ends of tasks. A task starts after its parent starts and its blockers end.
 * It ends after its subtasks end. Edges to tasks that are not given are ignored.
 */
export function scheduleTasks<Task extends GraphTask>(tasks: readonly Task[]): TaskEvent<Task>[] {
  const nodes = tasks.map((task) => {
    const start: TaskEvent<Task> = { task, isEnd: false, waitsFor: [] };
    return { task, start, end: { task, isEnd: true, waitsFor: [start] } };
  });
  const byName = new Map(nodes.map((node) => [`${node.task.key ?? node.task.id}`, node]));
  const find = (name: TaskRef | undefined): (typeof nodes)[number] | undefined =>
    name === undefined ? undefined : byName.get(`${name}`);

  for (const { task, start, end } of nodes) {
    for (const name of task.blockedBy ?? []) {
      const blocker = find(name);
      if (blocker) start.waitsFor.push(blocker.end);
    }
    for (const name of task.blocks ?? []) find(name)?.start.waitsFor.push(end);
    const parent = find(task.parent);
    if (parent) {
      start.waitsFor.push(parent.start);
      parent.end.waitsFor.push(end);
    }
  }
  const dependencies: Dependencies<TaskEvent<Task>> = new Map();
  for (const { start, end } of nodes)
    dependencies.set(end, end.waitsFor).set(start, start.waitsFor);
  return sortTopologically(dependencies);
}

/** Sorts tasks after their blockers and subtasks, and otherwise keeps their order. */
export function sortByDependencies<Task extends GraphTask>(tasks: readonly Task[]): Task[] {
  return scheduleTasks(tasks).flatMap(({ task, isEnd }) => (isEnd ? [task] : []));
}
