import {
  formatIds,
  TaskError,
  type TaskErrorCode,
  type TaskList,
  type TaskUpdate,
} from "@tasks/core";
import type { Matching } from "../match-tasks.js";
import type { Source, SourceTask } from "../source.js";
import { createChecksum } from "./checksum.js";
import type { Difference } from "./find-differences.js";

/** Why a task that the file marks as done was left as it is, by task id. */
export type Refusals = Map<string, string>;

/** The errors by which a list refuses to complete one task. Any other error stops the update. */
const refusalCodes: TaskErrorCode[] = ["blocked", "conflict", "hook_blocked", "needs_person"];

/** The metadata by which a later import recognises a task and what changed in it. */
export function createImportMetadata(
  task: SourceTask,
  { format }: Source,
): Record<string, unknown> {
  return {
    importedFrom: { format, id: task.id, fields: task.otherFields },
    importChecksum: createChecksum(task),
  };
}

export function isUpdatable(difference: Difference): boolean {
  const { status, archived } = difference.task;
  return status === "pending" && !archived && !endsOpenJob(difference);
}

/** A pending task can still have a worker's job, whose work would never land once it is completed. */
function endsOpenJob({ task, changes }: Difference): boolean {
  return task.status === "pending" && task.job !== undefined && changes.status === "completed";
}

/**
 * Updates the tasks that nobody has started as one change, which fails if one has started since.
 * Then it completes the ticked tasks one by one, since the list may refuse any of them.
 */
export async function applyDifferences(
  list: TaskList,
  source: Source,
  { fromSource }: Matching,
  differences: Difference[],
): Promise<Refusals> {
  // Old edges are removed before any is added, or reordering two tasks would make a cycle.
  const unlinks: TaskUpdate[] = [];
  const edits: TaskUpdate[] = [];
  const completions: TaskUpdate[] = [];
  for (const { task, incoming, fields, changes } of differences.filter(isUpdatable)) {
    const metadata =
      incoming && fromSource.has(task) ? createImportMetadata(incoming, source) : undefined;
    const isCurrent = !metadata || metadata.importChecksum === task.metadata?.importChecksum;
    if (fields.length === 0 && isCurrent) continue;
    const { id } = task;
    const { removeBlockedBy = [], ...rest } = changes;
    const parent = rest.parent === undefined ? undefined : (task.plan ?? "");
    if (removeBlockedBy.length > 0 || parent !== undefined)
      unlinks.push({ id, changes: { removeBlockedBy, parent } });
    (changes.status ? completions : edits).push({
      id,
      changes: { metadata, ...rest },
      expect: { status: "pending", owner: task.owner ?? "" },
    });
  }
  // The list checks each new edge by walking its blockers. Linking a chain from its end keeps that
  // short.
  await list.updateMany([...unlinks, ...edits.reverse()]);

  const refusals: Refusals = new Map();
  for (const completion of completions) {
    await list.updateMany([completion]).catch((error) => {
      if (!(error instanceof TaskError && refusalCodes.includes(error.code))) throw error;
      refusals.set(completion.id as string, error.message);
    });
  }
  return refusals;
}

/** Says how the file differs from the list or, for an update, what could not be applied. */
export function describeDifferences(differences: Difference[], isUpdate: boolean): string[] {
  const changed = differences
    .filter(({ fields }) => fields.length > 0)
    .sort((a, b) => Number(a.task.id) - Number(b.task.id));
  const describe = (test: (each: Difference) => boolean, before: string, after = ""): string[] => {
    const ids = changed.filter(test).map(({ task }) => task.id);
    return ids.length > 0 ? [`${before} ${formatIds(ids)}.${after}`] : [];
  };
  if (!isUpdate) {
    const hint = " Use --update to apply its changes to tasks that nobody has started.";
    return describe(() => true, "The file differs from the list for", hint);
  }
  return [
    ...describe(
      (each) => !isUpdatable(each) && !endsOpenJob(each),
      "Not updated, because work has started or finished:",
    ),
    ...describe(endsOpenJob, "Not completed, because a worker's attempt has not landed:"),
    ...describe(
      (each) => isUpdatable(each) && !each.incoming,
      "No longer in the file, and put on hold:",
    ),
  ];
}
