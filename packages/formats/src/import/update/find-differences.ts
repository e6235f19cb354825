import { defaultPriority, type Task, type TaskChanges, type TaskId } from "@tasks/core";
import { sortByDependencies } from "../../graph/schedule.js";
import type { Matching } from "../match-tasks.js";
import type { Source, SourceTask } from "../source.js";
import { importedStatusHold } from "../status-and-priority.js";
import {
  hashField,
  normalizeField,
  readChecksum,
  type UpdatableField,
  updatableFields,
} from "./checksum.js";

/** What would make a task of the list agree with the file. */
export interface Difference {
  task: Task;
  /** Missing if the file no longer has the task. */
  incoming?: SourceTask;
  fields: UpdatableField[];
  changes: TaskChanges;
}

const removedHold = "No longer in the file that it was imported from";

/**
 * Lists blockers and subtasks before the tasks that wait for them. `createdIds` are tasks that this
 * import has just added. Their checksums are not consulted.
 */
export function findDifferences(
  source: Source,
  { matches, removed, fromSource }: Matching,
  createdIds: ReadonlySet<TaskId> = new Set(),
): Difference[] {
  const listIds = new Map([...matches].map(([{ id }, task]) => [id, task.id]));
  // Edges to any other task were added in the list, so they stay.
  const fileIds = new Set([...listIds.values(), ...removed.map(({ id }) => id)]);
  const sorted = matches.size > 0 ? sortByDependencies(source.tasks) : [];
  const ranks = new Map(sorted.map(({ id }, at) => [id, at]));

  const differences = sorted.flatMap((incoming): Difference | [] => {
    const task = matches.get(incoming);
    if (!task) return [];
    const checksum =
      fromSource.has(task) && !createdIds.has(task.id) ? readChecksum(task) : undefined;
    // An edge that points forward in this order closes a cycle, and an import drops it too.
    const blockers = incoming.blockedBy
      .filter((id) => (ranks.get(id) ?? 0) < (ranks.get(incoming.id) ?? 0))
      .flatMap((id) => listIds.get(id) ?? []);
    const wanted = {
      ...incoming,
      parent: listIds.get(incoming.parent ?? ""),
      blockedBy: [...new Set([...blockers, ...task.blockedBy.filter((id) => !fileIds.has(id))])],
    };
    const fields = updatableFields.filter((field) => {
      if (normalizeField(wanted, field) === normalizeField(task, field)) return false;
      if (field === "hold" && task.hold === removedHold) return true;
      if (checksum?.get(field) === hashField(incoming, field)) return false;
      return isChangeMeant(field, wanted, task, checksum);
    });
    return { task, incoming, fields, changes: toChanges(fields, wanted, task) };
  });

  // A removed task is held and not deleted, so nothing is lost. As a subtask it would stall its
  // parent.
  const removals = removed
    .filter(({ status, hold }) => status !== "completed" && !hold)
    .map((task): Difference => {
      // Work that has begun stays with its plan's branch.
      const parent = (task.job && task.plan) || "";
      const changes = { hold: removedHold, parent, metadata: { importChecksum: null } };
      return { task, fields: ["hold"], changes };
    });
  return [...differences, ...removals];
}

/** Filters out differences that are progress in the list, or that no longer matter. */
function isChangeMeant(
  field: UpdatableField,
  wanted: SourceTask,
  task: Task,
  checksum: Map<UpdatableField, string> | undefined,
): boolean {
  if (field === "status") return wanted.status === "completed" || checksum !== undefined;
  if (task.status === "completed")
    return field === "subject" || (field === "description" && !!checksum);
  if (field !== "hold" || !task.hold) return true;
  // A hold that a person or a worker has set is never replaced.
  if (checksum) return checksum.get("hold") === hashField(task, "hold");
  return wanted.status === "pending" && task.hold.startsWith(importedStatusHold);
}

function toChanges(fields: UpdatableField[], wanted: SourceTask, task: Task): TaskChanges {
  const [before, after] = [new Set(task.blockedBy), new Set(wanted.blockedBy)];
  const changes: Record<UpdatableField, TaskChanges> = {
    subject: { subject: wanted.subject },
    description: { description: wanted.description ?? "" },
    priority: { priority: wanted.priority ?? defaultPriority },
    labels: { labels: wanted.labels ?? [] },
    hold: { hold: wanted.hold ?? "" },
    // Naming the owner lets the caller complete a task that is assigned to someone else.
    status: { status: "completed", result: wanted.result, owner: task.owner },
    parent: { parent: wanted.parent ?? task.plan ?? "" },
    blockedBy: {
      addBlockedBy: [...after].filter((id) => !before.has(id)),
      removeBlockedBy: [...before].filter((id) => !after.has(id)),
    },
  };
  return Object.assign({}, ...fields.map((field) => changes[field]));
}
