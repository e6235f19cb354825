import type { TaskId } from "../model/ids.js";
import { isReadable, type StoredTask } from "../model/task.js";
import { type Graph, walkAncestors } from "./readiness.js";

const maxNameLength = 40;

/** The plan that a task is part of, or is. */
export function findPlan(task: StoredTask, graph: Graph): TaskId | undefined {
  if (task.branch !== undefined) return task.id;
  if (task.parent === undefined) return undefined;
  const passed: TaskId[] = [];
  let found: TaskId | undefined;
  for (const ancestor of walkAncestors(task, graph)) {
    if (graph.plans?.has(ancestor.id)) {
      found = graph.plans.get(ancestor.id);
      break;
    }
    passed.push(ancestor.id);
    if (!isReadable(ancestor) || ancestor.branch === undefined) continue;
    found = ancestor.id;
    break;
  }
  for (const id of passed) graph.plans?.set(id, found);
  return found;
}

/** Such as `tasks/7-dark-theme`. The id keeps two plans with one subject apart. */
export function toBranchName(id: TaskId, subject: string): string {
  const plain = subject.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  let name = "";
  for (const [word] of plain.matchAll(/[a-z0-9]+/g)) {
    if (name.length + word.length >= maxNameLength) break;
    name += `-${word}`;
  }
  return `tasks/${id}${name || "-plan"}`;
}
