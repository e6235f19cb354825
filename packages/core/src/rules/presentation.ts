import type { TaskId } from "../model/ids.js";
import {
  isReadable,
  type Stage,
  type StoredTask,
  type Task,
  type TaskWithContext,
} from "../model/task.js";
import { copyOf } from "../model/values.js";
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
  const shown: Task = {
    id: task.id,
    subject: task.subject,
    description: task.description,
    status: task.status,
    stage: stageOf(task, graph, present),
    priority: task.priority,
    labels: [...task.labels],
    blocks: [...task.blocks],
    blockedBy: [...task.blockedBy],
    openBlockers: openAmong(task.blockedBy, graph),
    subtasks: [...task.subtasks],
    openSubtasks: openAmong(task.subtasks, graph),
    notes: task.notes.map((note) => ({ ...note })),
  };
  for (const field of optionalTexts) if (task[field] !== undefined) shown[field] = task[field];
  if (task.metadata) shown.metadata = copyOf(task.metadata);
  if (task.attempts) shown.attempts = copyOf(task.attempts);
  if (task.claim && task.status !== "completed") shown.claim = copyOf(task.claim);
  if (task.archived) shown.archived = true;
  if (isAbandoned(task, present)) shown.abandoned = true;
  const attention = getAttention(task, Boolean(shown.abandoned));
  if (attention) shown.attention = attention;
  if (task.holdKind) shown.holdKind = task.holdKind;
  if (task.job) {
    shown.job = copyOf(task.job);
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

const optionalTexts = [
  "activeForm",
  "owner",
  "result",
  "hold",
  "askedBy",
  "parent",
  "createdAt",
  "startedAt",
  "completedAt",
] as const;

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
