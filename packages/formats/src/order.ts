import type { Task } from "@tasks/core";

/** For each task, those that come before it. */
export type Waits = Map<Task, Task[]>;

export interface Row {
  task: Task;
  depth: number;
}

/** Each task followed by its subtasks. */
export function outlineOf(tasks: readonly Task[]): Row[] {
  const unplaced = new Map(tasks.map((task) => [task.id, task]));
  const roots = tasks.filter(({ parent }) => parent === undefined || !unplaced.has(parent));
  const rows: Row[] = [];
  // After the roots, only tasks whose parents form a loop are left. Another program can write those.
  const waiting = [...roots, ...tasks].map((task) => ({ task, depth: 0 })).reverse();
  for (let row = waiting.pop(); row; row = waiting.pop()) {
    if (!unplaced.delete(row.task.id)) continue;
    rows.push(row);
    for (const id of row.task.subtasks.toSorted((a, b) => Number(b) - Number(a))) {
      const task = unplaced.get(id);
      if (task) waiting.push({ task, depth: row.depth + 1 });
    }
  }
  return rows;
}

/** Depth first, which keeps a task close to its blockers, and with no recursion, for long chains. */
export function inWaitingOrder(waits: Waits): Task[] {
  const ordered: Task[] = [];
  const seen = new Set<Task>();
  const stack: { task?: Task; rest: Iterator<Task> }[] = [{ rest: waits.keys() }];
  for (let top = stack.at(-1); top; top = stack.at(-1)) {
    const next = top.rest.next();
    if (next.done) {
      stack.pop();
      if (top.task) ordered.push(top.task);
    } else if (!seen.has(next.value)) {
      seen.add(next.value);
      stack.push({ task: next.value, rest: (waits.get(next.value) ?? []).values() });
    }
  }
  return ordered;
}
