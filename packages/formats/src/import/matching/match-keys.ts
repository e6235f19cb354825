import type { Task } from "@tasks/core";
import { toOneLine } from "../../text.js";
import type { SourceTask } from "../source.js";

/** For tasks of a source, the task of the list that each already is. */
export type Pairs = Map<SourceTask, Task>;

/** What a task of a source and a task of the list can be compared by. */
export interface Marks {
  sourceId: unknown;
  subject: string;
  parentSubject: string | undefined;
  createdAt: string | undefined;
}

export type Marked<Item> = Map<Item, Marks>;

export function marked<Item extends SourceTask | Task>(
  tasks: Item[],
  sourceIdOf: (task: Item) => unknown,
): Marked<Item> {
  const subjects = new Map(tasks.map(({ id, subject }) => [id, toOneLine(subject)]));
  const marksOf = (task: Item): Marks => ({
    sourceId: sourceIdOf(task),
    subject: subjects.get(task.id) ?? "",
    parentSubject: subjects.get(task.parent ?? ""),
    createdAt: task.createdAt,
  });
  return new Map(tasks.map((task) => [task, marksOf(task)]));
}

/** Adds to `pairs`, one to one and in order, the tasks that agree in all of `names`. */
export function pairBy(
  names: (keyof Marks)[],
  incoming: Iterable<[SourceTask, Marks]>,
  present: Marked<Task>,
  pairs: Pairs = new Map(),
): Pairs {
  const keyOf = (marks: Marks): string => JSON.stringify(names.map((name) => marks[name]));
  const taken = new Set(pairs.values());
  const waiting = new Map<string, Task[]>();
  for (const [task, marks] of [...present].reverse()) {
    if (taken.has(task)) continue;
    const key = keyOf(marks);
    waiting.get(key)?.push(task) ?? waiting.set(key, [task]);
  }
  if (waiting.size === 0) return pairs;
  for (const [task, marks] of incoming) {
    const earlier = pairs.has(task) ? undefined : waiting.get(keyOf(marks))?.pop();
    if (earlier) pairs.set(task, earlier);
  }
  return pairs;
}
