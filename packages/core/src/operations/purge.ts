import { isPlainObject } from "../model/fields.js";
import type { HistoryEntry } from "../model/history.js";
import { type TaskId, toTaskId } from "../model/ids.js";
import type { StoredTask } from "../model/task.js";
import { isEqual } from "../model/values.js";
import { createRedactor, placeholder } from "../rules/quotes.js";
import type { Draft } from "./draft.js";

/**
 * Redacts quotes of a task from the results, notes, holds, verdicts and jobs of its ancestors,
 * dependents and subtasks. `history` has the task's earlier text, and all of it if the task is already deleted.
 */
export async function purgeQuotes(
  draft: Draft,
  id: TaskId,
  history: HistoryEntry[],
): Promise<void> {
  await draft.load([id]);
  const versions = draft.readable([id]).concat(history.flatMap(({ task }) => task ?? []));
  const getValues = (name: keyof StoredTask): string[] =>
    [...versions.map((task) => task[name]), ...history.map(({ changes }) => changes?.[name]?.from)]
      .flat()
      .filter((value) => typeof value === "string");
  const redact = createRedactor(id, [
    ...(["subject", "description", "result"] as const).flatMap(getValues),
    ...versions.flatMap(({ notes }) => notes.map(({ text }) => text)),
  ]);

  const ancestors = new Set(getValues("parent").flatMap((parent) => toTaskId(parent) ?? []));
  for (const ancestor of ancestors) {
    await draft.load([ancestor]);
    for (const { parent } of draft.readable([ancestor])) if (parent) ancestors.add(parent);
  }
  const related = new Set([...ancestors, ...getValues("blocks"), ...getValues("subtasks")]);
  // A task's history may hold a quote even if the task no longer does.
  for (const each of related) draft.resultPurges.push(each);
  await draft.load(related);
  for (const task of draft.readable(related)) {
    const { result, notes, hold, verdict, job } = task;
    const purged = {
      result: (result && redact(result, "prose")) || undefined,
      notes: notes.map((note) => ({ ...note, text: redact(note.text, "prose") })),
      // An empty hold would hand the task out.
      hold: hold && (redact(hold, "prose") || placeholder),
      verdict: mapStrings(verdict, (text) => redact(text, "data")),
      job: mapStrings(job, (text) => redact(text, "data")),
    };
    if (isEqual(purged, { result, notes, hold, verdict, job })) continue;
    Object.assign(draft.edit(task.id), purged);
    // This replaces the owner's unread message about those notes.
    if (task.status === "in_progress" && !isEqual(purged.notes, notes))
      draft.notifyOwner("updated", task, "A purge has changed its notes. Read them again.");
    draft.record("updated", task, { changes: { result: {} } });
  }
}

function mapStrings<Value>(value: Value, map: (text: string) => string): Value {
  if (typeof value === "string") return map(value) as Value;
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, map)) as Value;
  if (!isPlainObject(value)) return value;
  const entries = Object.entries(value).map(([name, item]) => [name, mapStrings(item, map)]);
  return Object.fromEntries(entries);
}
