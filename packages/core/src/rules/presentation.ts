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
import { isAbandoned, type Present } from "./claims.js";
import { getAttention } from "./holds.js";
import {
  ancestorsOf,
  blockedAncestorOf,
  findInheritedBlockers,
  type Graph,
  isBlocked,
  openAmong,
  standingStill,
} from "./readiness.js";

export function stageOf(task: StoredTask, graph: Graph, present: Present): Stage {
  if (task.status === "completed") return "completed";
  if (task.status === "in_progress")
    return isAbandoned(task, present) ? "abandoned" : "in_progress";
  if (task.hold) return "on_hold";
  if (task.provisional || isBlocked(task, graph)) return "blocked";
  if (task.owner === undefined) return "ready";
  return isAbandoned(task, present) ? "abandoned" : "assigned";
}

/** The task as the API shows it. It shares nothing with the store, and has no undefined field. */
export function showTask(task: StoredTask, graph: Graph, present: Present): Task {
  const shown: Task = Object.assign(pickCopies(task, taskFieldNames), {
    stage: stageOf(task, graph, present),
    openBlockers: openAmong(task.blockedBy, graph),
    openSubtasks: openAmong(task.subtasks, graph),
  });
  if (task.status === "completed") delete shown.claim;
  if (isAbandoned(task, present)) shown.abandoned = true;
  const attention = getAttention(task, Boolean(shown.abandoned));
  if (attention) shown.attention = attention;
  if (shown.job) {
    const { usage, commit, unchanged } = shown.job;
    if (usage) shown.usage = usage;
    if (commit && task.status === "completed") shown.commit = commit;
    if (unchanged && task.status === "completed") shown.unchanged = true;
  }
  const ancestor = blockedAncestorOf(task, graph);
  if (ancestor) shown.blockedAncestor = ancestor.id;
  const inherited = ancestor ? findInheritedBlockers(task, graph) : [];
  if (inherited.length > 0) shown.inheritedBlockers = inherited;
  return shown;
}

export function showAll(tasks: readonly StoredTask[], graph: Graph, present: Present): Task[] {
  const still = standingStill(graph);
  return tasks.map((task) => showTask(task, still, present));
}

/** Whether what follows from the rest of the list is still as `shown` has it. */
export function isShownAs(task: StoredTask, shown: Task, graph: Graph, present: Present): boolean {
  const isSame = (ids: TaskId[], open: TaskId[]): boolean =>
    ids.length === 0 || openAmong(ids, graph).join() === open.join();
  return (
    stageOf(task, graph, present) === shown.stage &&
    isSame(task.blockedBy, shown.openBlockers) &&
    isSame(task.subtasks, shown.openSubtasks) &&
    blockedAncestorOf(task, graph)?.id === shown.blockedAncestor &&
    (!shown.blockedAncestor ||
      findInheritedBlockers(task, graph).join() === (shown.inheritedBlockers ?? []).join())
  );
}

/** A subtask also waited for the blockers of its ancestors, so their results come too. */
export function showWithContext(task: StoredTask, graph: Graph, present: Present): TaskWithContext {
  const line = [task, ...ancestorsOf(task, graph)].filter(isReadable);
  const blockerResults = [...new Set(line.flatMap(({ blockedBy }) => blockedBy))]
    .map((id) => graph.get(id))
    .filter(isReadable)
    .filter(({ status }) => status === "completed")
    .map(({ id, subject, result, job }) => ({
      ...{ id, subject },
      ...(result && { result }),
      ...(job?.commit && { commit: job.commit }),
    }));
  return Object.assign(showTask(task, graph, present), { blockerResults });
}
