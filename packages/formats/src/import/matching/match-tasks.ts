import { formatIds, type Task } from "@tasks/core";
import { shortHash, toOneLine } from "../../text.js";
import type { Source, SourceTask } from "../source.js";
import {
  type Keyed,
  keyListTasks,
  keySourceTasks,
  type Matches,
  type MatchKeys,
  matchBy,
  readImportedFrom,
} from "./match-keys.js";
import { findPreviousImport, groupByImport } from "./previous-import.js";

/** How the tasks of a source correspond to those of a list. */
export interface Matching {
  matches: Matches;
  /** Tasks whose steps the list already has as separate tasks. Each maps to its last step. */
  splitTasks: Matches;
  /** The list's tasks that were imported from this source. */
  fromSource: Set<Task>;
  /** Those of them that the source no longer has. */
  removed: Task[];
  /** Returns the `metadata.importId` for a new task. */
  createImportId(task: SourceTask): string;
  /** Every guess, whether it skips a task or adds one that looks like another. */
  warnings: string[];
}

const byPosition: (keyof MatchKeys)[] = ["subject", "parentSubject"];

export function matchTasks(source: Source, listTasks: Task[]): Matching {
  // Most imports go into an empty list, where there is nothing to compare with.
  const incoming = keySourceTasks(listTasks.length > 0 ? source.tasks : []);
  const existing = keyListTasks(listTasks);
  const { prefix, tasks, matches } = findPreviousImport(source, incoming, existing);
  const certain = new Set(matches.keys());

  // Match moved and renumbered tasks first, so that their old ids are free for new tasks.
  matchUnlessTimesDiffer(byPosition, incoming, tasks, matches);
  matchUnlessTimesDiffer(["sourceId"], incoming, tasks, matches);
  if (source.format === "markdown" && source.addImpliedEdges) {
    matchBy(["location", "code"], incoming, tasks, matches);
  }
  const moved = [...matches].filter(
    ([task, { subject }]) => !certain.has(task) && task.subject === subject,
  );
  const renamed = [...matches].filter(([task, { subject }]) => task.subject !== subject);
  matchMisreadJson(source, incoming, existing, matches);

  // An export has no ids, so only its subjects can show that it came from this list.
  const withSameSubjects = matchBy(byPosition, incoming, existing, new Map(matches));
  const isOwnExport = source.isExport && withSameSubjects.size >= incoming.size / 2;
  const lookalikes = [...withSameSubjects].filter(([task]) => !matches.has(task));
  const isUnchangedExport = isOwnExport && withSameSubjects.size === incoming.size;

  const allMatches = isOwnExport ? withSameSubjects : matches;
  const splitTasks = findSplitTasks(source, existing, allMatches);
  const matched = new Set(allMatches.values());
  const stepIds = new Set<unknown>(source.tasks.flatMap((task) => task.stepIds ?? []));
  const usedIds = new Set(listTasks.map(({ metadata }) => metadata?.importId));
  return {
    matches: allMatches,
    splitTasks,
    fromSource: new Set(tasks.keys()),
    removed: [...tasks.keys()].filter(
      (task) => !matched.has(task) && !stepIds.has(readImportedFrom(task).id),
    ),
    createImportId({ id, subject }) {
      let importId = `${prefix}:${id}`;
      while (usedIds.has(importId)) importId += `~${shortHash(subject)}`;
      return importId;
    },
    warnings: [
      ...listMatches(
        [...splitTasks],
        "Skipped sections whose steps were imported earlier as separate tasks. To import each section as one task, first delete its steps, which end at",
      ),
      ...listMatches(moved, "Skipped tasks that have only moved or changed their id. They are"),
      ...listMatches(
        isUnchangedExport ? [] : lookalikes,
        isOwnExport
          ? "Skipped the items that have the same subjects as"
          : "Added new tasks that have the same subjects as",
      ),
      ...renamed.map(
        ([{ subject }, { id }]) =>
          `"${toOneLine(subject, 60)}" is already here as #${id}, with another subject.`,
      ),
    ],
  };
}

/** If a source gives creation times, two different times mean two different tasks. */
function matchUnlessTimesDiffer(
  names: (keyof MatchKeys)[],
  incoming: Keyed<SourceTask>,
  existing: Keyed<Task>,
  matches: Matches,
): void {
  const unmatched = [...incoming].filter(([task]) => !matches.has(task));
  const timed = unmatched.filter(([{ createdAt }]) => createdAt);
  const untimed = unmatched.filter(([{ createdAt }]) => !createdAt);
  matchBy([...names, "createdAt"], timed, existing, matches);
  matchBy(names, untimed, existing, matches);
}

/** Version 0.1 imported GitHub issues and some ralph files under another format, with other ids. */
function matchMisreadJson(
  { format }: Source,
  incoming: Keyed<SourceTask>,
  existing: Keyed<Task>,
  matches: Matches,
): void {
  if (format !== "github" && format !== "ralph") return;
  for (const [, tasks] of groupByImport(["task-master", "beads", "plan"], existing)) {
    const overlap = matchBy(["subject"], incoming, tasks).size;
    if (overlap >= Math.min(incoming.size, tasks.size) / 2)
      matchBy(["subject"], incoming, tasks, matches);
  }
}

/** Version 0.1 imported the list items under a `Task 1` heading, and not the section itself. */
function findSplitTasks(source: Source, existing: Keyed<Task>, matches: Matches): Matches {
  const bySourceId = new Map([...existing].map(([task, { sourceId }]) => [sourceId, task]));
  const splitTasks: Matches = new Map();
  for (const task of source.tasks) {
    const lastStep = task.stepIds?.map((id) => bySourceId.get(id)).findLast(Boolean);
    if (lastStep && !matches.has(task)) splitTasks.set(task, lastStep);
  }
  return splitTasks;
}

function listMatches(matches: [SourceTask, Task][], message: string): string[] {
  return matches.length > 0 ? [`${message} ${formatIds(matches.map(([, { id }]) => id))}.`] : [];
}
