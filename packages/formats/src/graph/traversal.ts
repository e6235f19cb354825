import type { Task } from "@tasks/core";

/** For each node, the nodes that come before it. */
export type Dependencies<Node = Task> = Map<Node, Node[]>;

export interface TreeRow {
  task: Task;
  depth: number;
}

/** Lists each task followed by its subtasks. */
export function flattenTree(tasks: readonly Task[]): TreeRow[] {
  const unvisited = new Map(tasks.map((task) => [task.id, task]));
  const roots = tasks.filter(({ parent }) => parent === undefined || !unvisited.has(parent));
  const rows: TreeRow[] = [];
  // The roots do not reach tasks whose parents form a cycle, which another program can write.
  const stack = [...roots, ...tasks].map((task) => ({ task, depth: 0 })).reverse();
  for (let row = stack.pop(); row; row = stack.pop()) {
    if (!unvisited.delete(row.task.id)) continue;
    rows.push(row);
    for (const id of row.task.subtasks.toSorted((a, b) => Number(b) - Number(a))) {
      const task = unvisited.get(id);
      if (task) stack.push({ task, depth: row.depth + 1 });
    }
  }
  return rows;
}

/**
 * Sorts nodes after their dependencies, ignoring any edge that closes a cycle. The search is depth
 * first, which keeps a node close to its dependencies, and iterative, because chains can be long.
 */
export function sortTopologically<Node>(dependencies: Dependencies<Node>): Node[] {
  const sorted: Node[] = [];
  const seen = new Set<Node>();
  const stack: { node?: Node; rest: Iterator<Node> }[] = [{ rest: dependencies.keys() }];
  for (let top = stack.at(-1); top; top = stack.at(-1)) {
    const next = top.rest.next();
    if (next.done) {
      stack.pop();
      if (top.node) sorted.push(top.node);
    } else if (!seen.has(next.value)) {
      seen.add(next.value);
      stack.push({ node: next.value, rest: (dependencies.get(next.value) ?? []).values() });
    }
  }
  return sorted;
}
