import { formatIds, type Task } from "@tasks/core";
import { shortHash, toOneLine } from "../../text.js";
import type { Source, SourceTask } from "../source.js";
import { type Marked, type Marks, marked, type Pairs, pairBy } from "./match-keys.js";
import { originOf, sourceIdOf } from "./previous-import.js";

/** Which of a source's tasks a list already has. */
export interface Repeats {
  pairs: Pairs;
  /** What a task that is new will be known by. */
  importIdOf(task: SourceTask): string;
  /** Every guess, whether it skips a task or adds one that looks like another. */
  warnings: string[];
}

const place: (keyof Marks)[] = ["subject", "parentSubject"];

export function findRepeats(source: Source, existing: Task[]): Repeats {
  // Most imports go into an empty list, where there is nothing to compare with.
  const incoming = marked(existing.length > 0 ? source.tasks : [], ({ id }) => id);
  const present = marked(existing, sourceIdOf);
  const { name, tasks, pairs } = originOf(source, incoming, present);
  const certain = new Set(pairs.keys());

  // First tasks that were moved or renumbered, so that the ids which they left are free for others.
  pairUnlessMadeApart(place, incoming, tasks, pairs);
  pairUnlessMadeApart(["sourceId"], incoming, tasks, pairs);
  const moved = [...pairs].filter(
    ([task, { subject }]) => !certain.has(task) && task.subject === subject,
  );
  const renamed = [...pairs].filter(([task, { subject }]) => task.subject !== subject);

  // An export has no ids, so only its subjects show that it is of this very list.
  const alike = pairBy(place, incoming, present, new Map(pairs));
  const isOwnExport = source.isExport && alike.size >= incoming.size / 2;
  const namesakes = [...alike].filter(([task]) => !pairs.has(task));
  const isAllHere = isOwnExport && alike.size === incoming.size;

  const usedIds = new Set(existing.map(({ metadata }) => metadata?.importId));
  return {
    pairs: isOwnExport ? alike : pairs,
    importIdOf({ id, subject }) {
      let importId = `${name}:${id}`;
      while (usedIds.has(importId)) importId += `~${shortHash(subject)}`;
      return importId;
    },
    warnings: [
      ...renamed.map(
        ([{ id, subject }, earlier]) =>
          `Skipped ${id}, "${toOneLine(subject, 60)}": it is already here as #${earlier.id}, with another subject.`,
      ),
      ...naming(moved, "Skipped what has only moved or changed its id, and is already here as"),
      ...naming(
        isAllHere ? [] : namesakes,
        isOwnExport
          ? "Skipped the items that have the same subjects as"
          : "Added new tasks that have the same subjects as",
      ),
    ],
  };
}

/** Where a source says when its tasks were made, two times mean two tasks. */
function pairUnlessMadeApart(
  names: (keyof Marks)[],
  incoming: Marked<SourceTask>,
  present: Marked<Task>,
  pairs: Pairs,
): void {
  const unpaired = [...incoming].filter(([task]) => !pairs.has(task));
  const timed = unpaired.filter(([{ createdAt }]) => createdAt);
  const untimed = unpaired.filter(([{ createdAt }]) => !createdAt);
  pairBy([...names, "createdAt"], timed, present, pairs);
  pairBy(names, untimed, present, pairs);
}

function naming(pairs: [SourceTask, Task][], opening: string): string[] {
  return pairs.length > 0 ? [`${opening} ${formatIds(pairs.map(([, { id }]) => id))}.`] : [];
}
