// Converts between a task and the text in the dialog's fields.
import type { Expectation, NewTask, Task, TaskChanges } from "@tasks/core";
import { normalPriority } from "../state/stages.js";

export const fieldLabels = {
  subject: "Subject",
  description: "Description",
  priority: "Priority",
  labels: "Labels",
  blockedBy: "Blocked by",
  blocks: "Blocks",
  parent: "Part of",
  hold: "Hold",
};
export type FieldName = keyof typeof fieldLabels;
export type TaskFields = Record<FieldName, string>;

/** The fields that the person has changed: the text that they replaced, and their own. */
export type Edits = Partial<Record<FieldName, { from: string; to: string }>>;

/** Each holds one value. The others hold lists. */
const valueNames = ["subject", "description", "priority", "parent", "hold"] as const;
type Values = Pick<Expectation, (typeof valueNames)[number]>;

function joinIds(ids: string[] = []): string {
  return ids.map((id) => `#${id}`).join(", ");
}

function splitIds(name: FieldName, text = ""): string[] {
  const ids = text.split(/[\s,#]+/).filter(Boolean);
  const wrong = ids.find((id) => !/^[1-9]\d{0,14}$/.test(id));
  if (wrong) throw new Error(`${fieldLabels[name]} takes task ids such as 3, not “${wrong}”.`);
  return ids;
}

/** A label with a comma or a quote in it is quoted, as in CSV. */
function joinLabels(labels: string[] = []): string {
  return labels
    .map((label) => (/[,"]/.test(label) ? `"${label.replaceAll('"', '""')}"` : label))
    .join(", ");
}

function splitLabels(text = ""): string[] {
  return [...text.matchAll(/\s*"((?:[^"]|"")*)"\s*(?=,|$)|[^,]+/g)]
    .map(([plain, quoted]) => (quoted?.replaceAll('""', '"') ?? plain).trim())
    .filter(Boolean);
}

/** With no task, the fields of a new one. */
export function toFields(task?: Task): TaskFields {
  return {
    subject: task?.subject ?? "",
    description: task?.description ?? "",
    priority: String(task?.priority ?? normalPriority),
    labels: joinLabels(task?.labels),
    blockedBy: joinIds(task?.blockedBy),
    blocks: joinIds(task?.blocks),
    parent: joinIds(task?.parent ? [task.parent] : []),
    hold: task?.hold ?? "",
  };
}

function parseValues(edits: Edits, side: "from" | "to"): Values {
  const [subject, description, priority, parent, hold] = valueNames.map(
    (name) => edits[name]?.[side],
  );
  const parents = splitIds("parent", parent);
  if (parents.length > 1) throw new Error(`${fieldLabels.parent} takes one task id.`);
  if (side === "to" && hold && !hold.trim()) {
    throw new Error(`${fieldLabels.hold} must give a reason, or be empty.`);
  }
  return {
    subject,
    description,
    priority: priority === undefined ? undefined : Number(priority),
    parent: parent === undefined ? undefined : (parents[0] ?? ""),
    hold,
  };
}

/** Throws for text that a field cannot take, as `toUpdate` does. */
export function toNewTask(edits: Edits): NewTask {
  const { subject = "", parent, ...values } = parseValues(edits, "to");
  return {
    ...values,
    subject,
    parent: parent || undefined,
    labels: splitLabels(edits.labels?.to),
    blockedBy: splitIds("blockedBy", edits.blockedBy?.to),
    blocks: splitIds("blocks", edits.blocks?.to),
  };
}

/**
 * Only what the person edited, with the values that they replaced. Labels and edges are sent as
 * additions and removals. Other agents' changes in the meantime are therefore never overwritten.
 */
export function toUpdate(edits: Edits): { changes: TaskChanges; expect: Expectation } {
  function compare(name: FieldName): string[][] {
    const [old, current] = [edits[name]?.from, edits[name]?.to].map(
      (text) => new Set(name === "labels" ? splitLabels(text) : splitIds(name, text)),
    ) as [Set<string>, Set<string>];
    return [
      [...current].filter((item) => !old.has(item)),
      [...old].filter((item) => !current.has(item)),
    ];
  }
  const [addLabels, removeLabels] = compare("labels");
  const [addBlockedBy, removeBlockedBy] = compare("blockedBy");
  const [addBlocks, removeBlocks] = compare("blocks");
  const lists = { addLabels, removeLabels, addBlockedBy, removeBlockedBy, addBlocks, removeBlocks };
  return { changes: { ...parseValues(edits, "to"), ...lists }, expect: parseValues(edits, "from") };
}

/** Makes edits replace the task's current values. A list keeps its base, so others' additions stay. */
export function rebaseEdits(edits: Edits, task: Task): Edits {
  const current = toFields(task);
  const rebased = { ...edits };
  for (const name of valueNames) {
    const edit = edits[name];
    if (edit) rebased[name] = { ...edit, from: current[name] };
  }
  if (!hasEditableHold(task)) rebased.hold = undefined;
  return rebased;
}

/** A question ends with an answer, and a review with a verdict. */
export function hasEditableHold(task?: Task): boolean {
  return task?.holdKind !== "question" && task?.holdKind !== "review";
}
