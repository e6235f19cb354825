import type { CheckedChanges } from "../model/inputs.js";
import type { Metadata, StoredTask } from "../model/task.js";

/** The fields that a caller sets directly. Status, owner and links have rules of their own. */
type Content = Pick<
  StoredTask,
  Exclude<keyof StoredTask & keyof CheckedChanges, "status" | "owner" | "parent">
>;
type ContentChanges = Pick<CheckedChanges, keyof Content | "addLabels" | "removeLabels">;

/** A task's own content after the changes. An empty string clears an optional text. */
export function applyContentChanges(task: Content, changes: ContentChanges): Content {
  const labels = new Set([...(changes.labels ?? task.labels), ...(changes.addLabels ?? [])]);
  for (const label of changes.removeLabels ?? []) labels.delete(label);
  return {
    subject: changes.subject ?? task.subject,
    description: changes.description ?? task.description,
    activeForm: (changes.activeForm ?? task.activeForm) || undefined,
    priority: changes.priority ?? task.priority,
    labels: [...labels],
    metadata: changes.metadata ? mergeMetadata(task.metadata, changes.metadata) : task.metadata,
    result: (changes.result ?? task.result) || undefined,
    hold: (changes.hold ?? task.hold) || undefined,
  };
}

/** The labels of a changed task that were set inside a worker's run, now or earlier. */
export function getRunLabels(
  task: StoredTask,
  labelsBefore: string[],
  isInsideRun = false,
): string[] | undefined {
  const labels = task.labels.filter(
    (label) => task.runLabels?.includes(label) || (isInsideRun && !labelsBefore.includes(label)),
  );
  return labels.length > 0 ? labels : undefined;
}

function mergeMetadata(current: Metadata = {}, changes: Metadata): Metadata | undefined {
  const merged = new Map(Object.entries(current));
  // The copy keeps the caller's later edits to its own object out of the list.
  for (const [key, value] of Object.entries(JSON.parse(JSON.stringify(changes)))) {
    if (value === null) merged.delete(key);
    else merged.set(key, value);
  }
  return merged.size > 0 ? Object.fromEntries(merged) : undefined;
}
