import type { Task } from "@tasks/core";

/** For each node, the nodes that come before it. */
export type Dependencies<Node = Task> = Map<Node, Node[]>;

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
