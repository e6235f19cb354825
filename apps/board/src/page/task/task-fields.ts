// Converts between a task and the text in the dialog's fields.
import type { NewTask, Task, TaskChanges } from "@tasks/core";
import type { SeenFields } from "../../requests.js";
import { normalPriority } from "../state/stages.js";

export const emptyFields = {
  subject: "",
  description: "",
  priority: String(normalPriority),
  labels: "",
  blockedBy: "",
  blocks: "",
  parent: "",
  hold: "",
};
export type TaskFields = typeof emptyFields;

function joinIds(ids: string[]): string {
  return ids.map((id) => `#${id}`).join(", ");
}

function splitIds(text: string): string[] {
  return text.split(/[\s,#]+/).filter(Boolean);
}

function splitLabels(text: string): string[] {
  return text
    .trim()
    .split(/\s*,\s*/)
    .filter(Boolean);
}

export function toFields(task: Task): TaskFields {
  return {
    subject: task.subject,
    description: task.description,
    priority: String(task.priority),
    labels: task.labels.join(", "),
    blockedBy: joinIds(task.blockedBy),
    blocks: joinIds(task.blocks),
    parent: task.parent ? `#${task.parent}` : "",
    hold: task.hold ?? "",
  };
}

/** The fields that hold one value, as the list takes them. */
function parseValues(fields: TaskFields): Required<Omit<SeenFields, "status" | "stage" | "owner">> {
  const { subject, description, hold } = fields;
  const parent = fields.parent.trim().replace(/^#/, "");
  return { subject, description, hold, parent, priority: Number(fields.priority) };
}

export function toNewTask(fields: TaskFields): NewTask {
  const values = parseValues(fields);
  return {
    ...values,
    parent: values.parent || undefined,
    labels: splitLabels(fields.labels),
    blockedBy: splitIds(fields.blockedBy),
    blocks: splitIds(fields.blocks),
  };
}

/**
 * Only what the person edited, with the values that they replaced. Labels and edges are sent as
 * additions and removals. Other agents' changes in the meantime are therefore never overwritten.
 */
export function toUpdate(
  original: TaskFields,
  edited: TaskFields,
): { changes: TaskChanges; seen: SeenFields } {
  const [before, after] = [parseValues(original), parseValues(edited)];
  const names = (Object.keys(after) as (keyof typeof after)[]).filter(
    (name) => before[name] !== after[name],
  );
  const pick = (values: SeenFields): SeenFields =>
    Object.fromEntries(names.map((name) => [name, values[name]]));

  function compare(name: keyof TaskFields, split: (text: string) => string[]): string[][] {
    const [old, current] = [new Set(split(original[name])), new Set(split(edited[name]))];
    return [
      [...current].filter((item) => !old.has(item)),
      [...old].filter((item) => !current.has(item)),
    ];
  }
  const [addLabels, removeLabels] = compare("labels", splitLabels);
  const [addBlockedBy, removeBlockedBy] = compare("blockedBy", splitIds);
  const [addBlocks, removeBlocks] = compare("blocks", splitIds);
  const lists = { addLabels, removeLabels, addBlockedBy, removeBlockedBy, addBlocks, removeBlocks };
  return { changes: { ...pick(after), ...lists }, seen: pick(before) };
}

/** Moves an edit onto the task's current state. The edited fields keep the person's text. */
export function rebaseFields(
  original: TaskFields,
  edited: TaskFields,
  current: TaskFields,
): { original: TaskFields; fields: TaskFields } {
  const rebased = { original: { ...current }, fields: { ...current } };
  for (const name of Object.keys(edited) as (keyof TaskFields)[]) {
    if (edited[name] === original[name]) continue;
    rebased.fields[name] = edited[name];
    // A list is compared with its original, so that another agent's additions stay.
    if (["labels", "blockedBy", "blocks"].includes(name)) rebased.original[name] = original[name];
  }
  return rebased;
}
