import type { Task } from "@tasks/core";
import { groupBy } from "../../group-by.js";
import { toOneLine } from "../../text.js";
import { leadingCode } from "../markdown/item-names.js";
import { isRecord } from "../parsers/fields.js";
import type { SourceTask } from "../source.js";

/** Maps a task of a source to the task of the list that it already is. */
export type Matches = Map<SourceTask, Task>;

/** The values by which a task of a source is compared with a task of the list. */
export interface MatchKeys {
  sourceId: unknown;
  subject: string;
  parentSubject: string | undefined;
  createdAt: string | undefined;
  /** In a numbered Markdown plan, a subject is a code such as `T003` followed by a title. */
  code: string;
  title: string;
  /** The file and section of a Markdown item. */
  location: unknown[];
}

export type Keyed<Item> = Map<Item, MatchKeys>;

/** What an earlier import recorded about a task. */
export function readImportedFrom({ metadata }: Task): Record<string, unknown> {
  return isRecord(metadata?.importedFrom) ? metadata.importedFrom : {};
}

export function keySourceTasks(tasks: SourceTask[]): Keyed<SourceTask> {
  return keyTasks(tasks, ({ id, otherFields }) => ({ id, fields: otherFields }));
}

export function keyListTasks(tasks: Task[]): Keyed<Task> {
  return keyTasks(tasks, readImportedFrom);
}

function keyTasks<Item extends SourceTask | Task>(
  tasks: Item[],
  getOrigin: (task: Item) => Record<string, unknown>,
): Keyed<Item> {
  const subjects = new Map(tasks.map(({ id, subject }) => [id, toOneLine(subject)]));
  const getKeys = (task: Item): MatchKeys => {
    const { id, fields } = getOrigin(task);
    const subject = subjects.get(task.id) ?? "";
    const code = leadingCode.exec(subject)?.[0] ?? "";
    return {
      sourceId: id,
      subject,
      parentSubject: subjects.get(task.parent ?? ""),
      createdAt: task.createdAt,
      code: code || subject,
      title: subject.slice(code.length) || subject,
      location: isRecord(fields) ? [fields.file, fields.section] : [],
    };
  };
  return new Map(tasks.map((task) => [task, getKeys(task)]));
}

/** Adds to `matches`, one to one and in order, the tasks that are equal in all of `names`. */
export function matchBy(
  names: (keyof MatchKeys)[],
  incoming: Iterable<[SourceTask, MatchKeys]>,
  existing: Keyed<Task>,
  matches: Matches = new Map(),
): Matches {
  const toKey = (keys: MatchKeys): string => JSON.stringify(names.map((name) => keys[name]));
  const matched = new Set(matches.values());
  const unmatched = [...existing].filter(([task]) => !matched.has(task)).reverse();
  const candidates = groupBy(unmatched, ([, keys]) => toKey(keys));
  if (candidates.size === 0) return matches;
  for (const [task, keys] of incoming) {
    const candidate = matches.has(task) ? undefined : candidates.get(toKey(keys))?.pop();
    if (candidate) matches.set(task, candidate[0]);
  }
  return matches;
}
