import { formatIds, type TaskList, type TaskUpdate } from "@tasks/core";
import type { Matching } from "../matching/match-tasks.js";
import type { Source, SourceTask } from "../source.js";
import { createChecksum } from "./checksum.js";
import type { Difference } from "./find-differences.js";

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

export function isUpdatable({ task }: Difference): boolean {
  return task.status === "pending" && !task.archived;
}

/** Updates the tasks that nobody has started, as one change. It fails if one has started since. */
export async function applyDifferences(
  list: TaskList,
  source: Source,
  { fromSource }: Matching,
  differences: Difference[],
): Promise<void> {
  // Old edges are removed before any is added, or reordering two tasks would make a cycle.
  const unlinks: TaskUpdate[] = [];
  const updates: TaskUpdate[] = [];
  for (const { task, incoming, fields, changes } of differences.filter(isUpdatable)) {
    const metadata =
      incoming && fromSource.has(task) ? createImportMetadata(incoming, source) : undefined;
    const isCurrent = !metadata || metadata.importChecksum === task.metadata?.importChecksum;
    if (fields.length === 0 && isCurrent) continue;
    const { id } = task;
    const { removeBlockedBy = [], ...rest } = changes;
    const parent = rest.parent === undefined ? undefined : "";
    if (removeBlockedBy.length > 0 || parent === "")
      unlinks.push({ id, changes: { removeBlockedBy, parent } });
    updates.push({
      id,
      changes: { metadata, ...rest },
      expect: { status: "pending", owner: task.owner ?? "" },
    });
  }
  // The list checks each new edge by walking its blockers. Linking a chain from its end keeps that
  // short.
  await list.updateMany([...unlinks, ...updates.reverse()]);
}

/** Says how the file differs from the list or, for an update, what could not be applied. */
export function describeDifferences(differences: Difference[], isUpdate: boolean): string[] {
  const describe = (some: Difference[], template: (ids: string) => string): string[] =>
    some.length > 0 ? [template(formatIds(some.map(({ task }) => task.id)))] : [];
  const changed = differences
    .filter(({ fields }) => fields.length > 0)
    .sort((a, b) => Number(a.task.id) - Number(b.task.id));
  if (!isUpdate) {
    return describe(
      changed,
      (ids) =>
        `The file differs from the list for ${ids}. Use --update to apply its changes to tasks that nobody has started.`,
    );
  }
  return [
    ...describe(
      changed.filter((difference) => !isUpdatable(difference)),
      (ids) => `Not updated, because work has started or finished: ${ids}.`,
    ),
    ...describe(
      changed.filter((difference) => isUpdatable(difference) && !difference.incoming),
      (ids) => `No longer in the file, and put on hold: ${ids}.`,
    ),
  ];
}
