import { isPlainObject } from "../model/fields.js";
import { type TaskId, toTaskId } from "../model/ids.js";
import { isEqual } from "../model/values.js";
import type { Draft } from "./draft.js";
import type { Session } from "./session.js";

// A worker gives a parent a result that quotes each subtask as `#id subject: result`, and stores it
// in the parent's job too. The grandparent's result then quotes all of that. A purge removes these.

/** The parents that each task has had, according to its history. */
export async function findFormerParents(
  session: Session,
  ids: TaskId[],
): Promise<Map<TaskId, TaskId[]>> {
  session.assertOpen();
  const parents = new Map<TaskId, TaskId[]>();
  for (const taskId of ids) {
    const { entries } = await session.store.history({ taskId });
    const named = entries.flatMap(({ task, changes }) => [task?.parent, changes?.parent?.from]);
    parents.set(
      taskId,
      named.flatMap((parent) => toTaskId(parent) ?? []),
    );
  }
  return parents;
}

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

function mapStrings<Value>(value: Value, map: (text: string) => string): Value {
  if (typeof value === "string") return map(value) as Value;
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, map)) as Value;
  if (!isPlainObject(value)) return value;
  const entries = Object.entries(value).map(([key, item]) => [key, mapStrings(item, map)]);
  return Object.fromEntries(entries);
}
