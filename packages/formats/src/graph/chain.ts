import type { Task } from "@tasks/core";
import { inWaitingOrder } from "../order.js";

interface Link {
  task: Task;
  length: number;
  previous?: Link;
}

/** The most unfinished tasks that can only be finished one after another, first to last. */
export function longestChain(tasks: readonly Task[]): Task[] {
  const unfinished = tasks.filter(({ status }) => status !== "completed");
  const byId = new Map(unfinished.map((task) => [task.id, task]));
  const waits = new Map(unfinished.map((task) => [task, waitsOf(task, byId)]));

  const links = new Map<Task, Link>();
  for (const task of inWaitingOrder(waits)) {
    const previous = longestOf(waits.get(task)?.map((other) => links.get(other)) ?? []);
    links.set(task, { task, previous, length: (previous?.length ?? 0) + 1 });
  }
  const chain: Task[] = [];
  for (let link = longestOf([...links.values()]); link; link = link.previous) chain.push(link.task);
  // One task alone is no chain, and marking any one of many such would mislead.
  return chain.length > 1 ? chain.reverse() : [];
}

function waitsOf(task: Task, byId: Map<string, Task>): Task[] {
  // A set visits what is added to it in the loop, and stops at a loop among the ancestors.
  const line = new Set([task]);
  for (const { blockedAncestor } of line) line.add(byId.get(blockedAncestor ?? "") ?? task);
  const ids = [...line].flatMap(({ blockedBy }) => blockedBy).concat(task.subtasks);
  return ids.flatMap((id) => byId.get(id) ?? []);
}

function longestOf(links: (Link | undefined)[]): Link | undefined {
  return links.reduce(
    (best, link) => ((link?.length ?? 0) > (best?.length ?? 0) ? link : best),
    undefined,
  );
}
