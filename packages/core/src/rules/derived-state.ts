import type { TaskId } from "../model/ids.js";
import {
  isReadable,
  type Stage,
  type StoredTask,
  type Task,
  type TaskWithContext,
  taskFieldNames,
} from "../model/task.js";
import { pickCopies } from "../model/values.js";
import { type ClaimContext, isAbandoned } from "./claims.js";
import { getAttention } from "./holds.js";
import { findPlan } from "./plans.js";
import {
  filterOpen,
  findBlockedAncestor,
  findInheritedBlockers,
  type Graph,
  isBlocked,
  memoizeGraph,
  walkAncestors,
} from "./readiness.js";

export function getStage(task: StoredTask, graph: Graph, context: ClaimContext): Stage {
  if (task.status === "completed") return "completed";
  if (task.status === "in_progress")
    return isAbandoned(task, context) ? "abandoned" : "in_progress";
  if (task.hold) return "on_hold";
  if (task.provisional || isBlocked(task, graph)) return "blocked";
  if (task.owner === undefined) return "ready";
  return isAbandoned(task, context) ? "abandoned" : "assigned";
}

/** Converts a stored task for the API. The result is a deep copy with no undefined fields. */
export function toTask(task: StoredTask, graph: Graph, context: ClaimContext): Task {
  const shown: Task = Object.assign(pickCopies(task, taskFieldNames), {
    stage: getStage(task, graph, context),
    openBlockers: filterOpen(task.blockedBy, graph),
    openSubtasks: filterOpen(task.subtasks, graph),
  });
  if (task.status === "completed") delete shown.claim;
  if (isAbandoned(task, context)) shown.abandoned = true;
  const attention = getAttention(task, Boolean(shown.abandoned));
  if (attention) shown.attention = attention;
  if (shown.job) {
    const { usage, commit, unchanged } = shown.job;
    if (usage) shown.usage = usage;
    if (commit && task.status === "completed") shown.commit = commit;
    if (unchanged && task.status === "completed") shown.unchanged = true;
  }
  const plan = findPlan(task, graph);
  if (plan !== undefined) shown.plan = plan;
  const ancestor = findBlockedAncestor(task, graph);
  if (ancestor) shown.blockedAncestor = ancestor.id;
  const inherited = ancestor ? findInheritedBlockers(task, graph) : [];
  if (inherited.length > 0) shown.inheritedBlockers = inherited;
  return shown;
}

export function toTasks(tasks: readonly StoredTask[], graph: Graph, context: ClaimContext): Task[] {
  const still = memoizeGraph(graph);
  return tasks.map((task) => toTask(task, still, context));
}

/** Whether the state derived from other tasks is still the same as in `shown`. */
export function hasSameDerivedState(
  task: StoredTask,
  shown: Task,
  graph: Graph,
  context: ClaimContext,
): boolean {
  const isSame = (ids: TaskId[], open: TaskId[]): boolean =>
    ids.length === 0 || filterOpen(ids, graph).join() === open.join();
  return (
    getStage(task, graph, context) === shown.stage &&
    findPlan(task, graph) === shown.plan &&
    isSame(task.blockedBy, shown.openBlockers) &&
    isSame(task.subtasks, shown.openSubtasks) &&
    findBlockedAncestor(task, graph)?.id === shown.blockedAncestor &&
    (!shown.blockedAncestor ||
      findInheritedBlockers(task, graph).join() === (shown.inheritedBlockers ?? []).join())
  );
}

/** A subtask also waited for the blockers of its ancestors, so their results come too. */
export function toTaskWithContext(
  task: StoredTask,
  graph: Graph,
  context: ClaimContext,
): TaskWithContext {
  const line = [task, ...walkAncestors(task, graph)].filter(isReadable);
  const blockerResults = [...new Set(line.flatMap(({ blockedBy }) => blockedBy))]
    .map((id) => graph.get(id))
    .filter(isReadable)
    .filter(({ status }) => status === "completed")
    .map(({ id, subject, result, job }) => ({
      ...{ id, subject },
      ...(result && { result }),
      ...(job?.commit && { commit: job.commit }),
    }));
  return Object.assign(toTask(task, graph, context), { blockerResults });
}
