import type { Task, TaskId } from "@tasks/core";

/** A task and its number of ancestors among the tasks that were given. */
export interface TreeRow {
  task: Task;
  depth: number;
}

/** Lists each task followed by its subtasks. Siblings keep the order in which they were given. */
export function flattenTree(tasks: readonly Task[]): TreeRow[] {
  const unvisited = new Set(tasks.map(({ id }) => id));
  const children = new Map<TaskId | undefined, Task[]>();
  for (const task of tasks) {
    const parent = task.parent && unvisited.has(task.parent) ? task.parent : undefined;
    const siblings = children.get(parent) ?? [];
    children.set(parent, siblings);
    siblings.push(task);
  }
  const roots = children.get(undefined) ?? [];
  const rows: TreeRow[] = [];
  // The roots do not reach tasks whose parents form a cycle, which another program can write.
  const stack = [...roots, ...tasks].map((task) => ({ task, depth: 0 })).reverse();
  for (let row = stack.pop(); row; row = stack.pop()) {
    if (!unvisited.delete(row.task.id)) continue;
    rows.push(row);
    for (const task of children.get(row.task.id)?.toReversed() ?? []) {
      stack.push({ task, depth: row.depth + 1 });
    }
  }
  return rows;
}
