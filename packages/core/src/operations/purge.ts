import { isPlainObject } from "../model/fields.js";
import { type TaskId, toTaskId } from "../model/ids.js";
import type { StoredTask } from "../model/task.js";
import { isEqual } from "../model/values.js";
import type { Draft } from "./draft.js";
import type { Session } from "./session.js";

/** What the history knows of a task, which may have been deleted already. */
export interface TaskPast {
  parents: TaskId[];
  deletedVersions: StoredTask[];
}

export async function readPasts(session: Session, ids: TaskId[]): Promise<Map<TaskId, TaskPast>> {
  session.assertOpen();
  const pasts = new Map<TaskId, TaskPast>();
  for (const taskId of ids) {
    const { entries } = await session.store.history({ taskId });
    const named = entries.flatMap(({ task, changes }) => [task?.parent, changes?.parent?.from]);
    pasts.set(taskId, {
      parents: named.flatMap((parent) => toTaskId(parent) ?? []),
      deletedVersions: entries.flatMap(({ task }) => task ?? []),
    });
  }
  return pasts;
}

/** Shorter lines, such as "Done", are more likely to be a coincidence than a quote. */
const minQuoteLength = 8;
const placeholder = "[purged]";
/** The fields of a job that hold what a run printed. The others are names, paths and states. */
const printedFields = new Set(["output", "result", "message", "cause"]);

/**
 * A run is given its task's blockers and parent, and may print them. A worker then stores that
 * output in the task's job, notes and result. This replaces each line that is quoted word for word.
 */
export async function purgeFromDependents(draft: Draft, id: TaskId, past: TaskPast): Promise<void> {
  await draft.load([id]);
  const versions = [...draft.readable([id]), ...past.deletedVersions];
  const lines = versions
    .flatMap((task) => [
      task.subject,
      task.description,
      task.result ?? "",
      ...task.notes.map(({ text }) => text),
    ])
    .flatMap((text) => text.split("\n").map((line) => line.trim()))
    .filter((line) => line.length >= minQuoteLength)
    // A command gets its task as JSON.
    .flatMap((line) => [line, JSON.stringify(line).slice(1, -1)]);
  const quotes = [...new Set(lines)].sort((a, b) => b.length - a.length);
  const erase = (text: string): string =>
    quotes.reduce((rest, quote) => rest.replaceAll(quote, placeholder), text);

  const readers = [
    ...new Set(versions.flatMap(({ blocks, subtasks }) => [...blocks, ...subtasks])),
  ];
  await draft.load(readers);
  for (const reader of draft.readable(readers)) {
    const { result, notes, job } = reader;
    const purged = {
      result: result && erase(result),
      notes: notes.map((note) => ({ ...note, text: erase(note.text) })),
      job: mapStrings(job, (text, key) => (printedFields.has(key) ? erase(text) : text)),
    };
    if (isEqual(purged, { result, notes, job })) continue;
    Object.assign(draft.edit(reader.id), purged);
    draft.resultPurges.push(reader.id);
    draft.record("updated", reader, { changes: { result: {} } });
  }
}

/**
 * A worker gives a parent a result that quotes each subtask as `#id subject: result`, and stores it
 * in the parent's job too. The grandparent's result then quotes all of that. This removes these.
 */
export async function purgeFromAncestors(
  draft: Draft,
  id: TaskId,
  formerParents: TaskId[],
): Promise<void> {
  const lineage = new Set([id, ...formerParents]);
  for (const each of lineage) {
    await draft.load([each]);
    const parent = draft.readable([each])[0]?.parent;
    if (parent !== undefined) lineage.add(parent);
  }
  lineage.delete(id);
  for (const ancestor of lineage) draft.resultPurges.push(ancestor);

  const ancestors = draft.readable(lineage);
  const otherIds = new Set(ancestors.flatMap(({ subtasks }) => subtasks));
  for (const ancestor of ancestors) {
    const quoting = { result: ancestor.result, job: ancestor.job };
    const purged = mapStrings(quoting, (text) => removeQuote(text, id, otherIds));
    if (isEqual(purged, quoting)) continue;
    Object.assign(draft.edit(ancestor.id), purged, { result: purged.result || undefined });
    draft.record("updated", ancestor, { changes: { result: {} } });
  }
}

/** Removes the lines from the one that starts with `#id` up to the quote of another subtask. */
function removeQuote(text: string, id: TaskId, otherIds: ReadonlySet<TaskId>): string {
  let isInQuote = false;
  return text
    .split("\n")
    .filter((line) => {
      const quoted = /^#(\d+) /.exec(line)?.[1];
      if (quoted !== undefined && (quoted === id || otherIds.has(quoted)))
        isInQuote = quoted === id;
      return !isInQuote;
    })
    .join("\n");
}

function mapStrings<Value>(
  value: Value,
  map: (text: string, key: string) => string,
  key = "",
): Value {
  if (typeof value === "string") return map(value, key) as Value;
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, map, key)) as Value;
  if (!isPlainObject(value)) return value;
  const entries = Object.entries(value).map(([name, item]) => [name, mapStrings(item, map, name)]);
  return Object.fromEntries(entries);
}
