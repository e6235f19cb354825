import { formatIds, type Task } from "@tasks/core";
import { groupBy } from "../group-by.js";
import { digest, toOneLine } from "../text.js";
import { isRecord } from "./parsers/fields.js";
import type { Source, SourceTask } from "./source.js";
import { normalizeField } from "./update/checksum.js";

/** How the tasks of a source correspond to those of a list. */
export interface Matching {
  /** Maps a task of the source to the task of the list that it already is. */
  matches: Map<SourceTask, Task>;
  /** The list's tasks that were imported from this source. */
  fromSource: Set<Task>;
  /** Those of them that the source no longer has. */
  removed: Task[];
  /** Returns the `metadata.importId` for a new task. */
  createImportId(task: SourceTask): string;
  warnings: string[];
}

/** A task of the source or of the list, with the values by which the two are compared. */
interface Keyed<Item> {
  task: Item;
  sourceId: unknown;
  subject: string;
  parentSubject?: string;
  /** Its file, with its own and its parent's subject without their leading numbers. */
  title: string;
  /** Only set if the source has creation times. Two different times mean two different tasks. */
  createdAt?: string;
}

interface Origin {
  id?: unknown;
  file?: unknown;
}

type Key = Exclude<keyof Keyed<unknown>, "task">;

const bySubject: Key[] = ["subject", "parentSubject", "createdAt"];

/** `Task 3:`, `T003` or `2.1`, but not the start of `404 page` or `v2 endpoint`. */
const leadingNumber =
  /^[*_]*(?:(?:task|step|story|phase|stage|milestone) \d+(?:\.\d+)*|T\d{3}|\d+(?:\.\d+)+|\d+(?=\.))[*_:.：–—-]*\s[\s–—-]*/i;

/** Recognises a task by its id in the source, or by its subject. */
export function matchTasks(source: Source, listTasks: Task[]): Matching {
  const hasTimes = source.tasks.every(({ createdAt }) => createdAt);
  // Most imports go into an empty list, where there is nothing to compare with.
  const incoming = addKeys(
    listTasks.length > 0 ? source.tasks : [],
    ({ id }) => ({ id, file: source.file }),
    hasTimes,
  );
  const existing = addKeys(listTasks, readOrigin, hasTimes);
  const { prefix, earlier, matches: unchanged } = findEarlierImport(source, incoming, existing);
  const isFromFile = (task: Task): boolean =>
    source.file !== undefined && readOrigin(task).file === source.file;
  // A rewritten file continues no import. Still, a task that was open then is not added twice,
  // unless it is bound to the branch of an earlier plan.
  const [start] = earlier.flatMap(({ task }) => task.createdAt ?? []).sort();
  const carriedOver = existing.filter(
    ({ task }) =>
      isFromFile(task) &&
      task.plan === undefined &&
      (task.status !== "completed" || (start !== undefined && (task.completedAt ?? "") > start)),
  );
  const known = [...new Set([...earlier, ...carriedOver])];
  // Subjects come first, so that the old id of a renumbered task is free for a new one.
  const withMoved = matchBy(bySubject, incoming, known, unchanged);
  const withRenamed = matchBy(["sourceId", "createdAt"], incoming, earlier, withMoved);
  // An export has no ids, so only its subjects can show that it came from this list.
  const withSameSubjects = matchBy(bySubject, incoming, existing, withRenamed);
  const isOwnExport = source.isExport && withSameSubjects.size >= incoming.length / 2;
  const matches = isOwnExport ? withSameSubjects : withRenamed;

  const fromSource = new Set(known.map(({ task }) => task));
  const matched = new Set(matches.values());
  const usedIds = new Set(listTasks.map(({ metadata }) => metadata?.importId));
  return {
    matches,
    fromSource,
    removed: listTasks.filter(
      (task) => !matched.has(task) && (fromSource.has(task) || isFromFile(task)),
    ),
    createImportId({ id, subject }) {
      let importId = `${prefix}:${id}`;
      while (usedIds.has(importId)) importId += `~${digest(subject)}`;
      return importId;
    },
    warnings: [
      ...listAdded(withMoved, unchanged, "Skipped tasks that have only moved or changed their id:"),
      ...listAdded(
        withRenamed,
        withMoved,
        "Skipped tasks whose ids are known, with other subjects:",
      ),
      ...listAdded(
        withSameSubjects,
        isOwnExport && matches.size === incoming.length ? matches : withRenamed,
        `${isOwnExport ? "Skipped the items" : "Added new tasks"} that have the same subjects as`,
      ),
    ],
  };
}

/**
 * Every project has a task 1, so ids alone cannot tell a second import from another project's
 * first. A source continues an earlier import when most of what they could share is the same.
 * `prefix` starts the import ids of its tasks, as in `beads:1f0c9a2e`.
 */
function findEarlierImport(
  source: Source,
  incoming: Keyed<SourceTask>[],
  existing: Keyed<Task>[],
): { prefix: string; earlier: Keyed<Task>[]; matches: Matching["matches"] } {
  // Derived from the content, so that two processes that import one file at once agree on it.
  const content = JSON.stringify(source.tasks.map(({ id, subject }) => [id, subject]));
  const ownPrefix = `${source.format}:${digest(content)}`;
  const pattern = new RegExp(`^${source.format}:[0-9a-f]{8}(?=:)`);
  const imports = groupBy(existing, ({ task }) => pattern.exec(`${task.metadata?.importId}`)?.[0]);
  const byId = new Map(incoming.map((each) => [each.sourceId, each]));

  const continued = [...imports].flatMap(([prefix, earlier]) => {
    if (prefix === undefined) return [];
    const shared = [...new Set(earlier.flatMap(({ sourceId }) => byId.get(sourceId) ?? []))];
    const byIds = matchBy(["sourceId", "subject"], shared, earlier, new Map());
    // Inserting a task into a numbered plan changes the subject and the id of every later one.
    const isOrderedMarkdown = source.format === "markdown" && source.addImpliedEdges;
    const matches = isOrderedMarkdown ? matchByTitle(incoming, earlier, byIds) : byIds;
    // An id derived from a subject proves nothing about that subject, so require a large overlap.
    const isContinued = source.hasIds
      ? matches.size > shared.length / 2
      : countEvidence(matches, earlier.length) >= Math.min(incoming.length, earlier.length) / 2;
    return isContinued || prefix === ownPrefix ? { prefix, earlier, matches } : [];
  });
  const [best] = continued.sort((a, b) => b.matches.size - a.matches.size);
  return best ?? { prefix: ownPrefix, earlier: [], matches: new Map() };
}

/**
 * A file that is reused for the next feature repeats subjects such as "Write tests". So once it has
 * dropped tasks, one that it asks for in other words is no sign of the plan that completed it.
 */
function countEvidence(matches: Matching["matches"], earlierCount: number): number {
  if (matches.size === earlierCount) return matches.size;
  const getText = (task: SourceTask | Task): string =>
    normalizeField(task, "description").replace(/^Source: .*/gm, "");
  return [...matches].filter(
    ([incoming, task]) =>
      task.status !== "completed" ||
      incoming.status === "completed" ||
      getText(incoming) === getText(task),
  ).length;
}

/** Returns `known` and, one to one and in order, the other tasks that are equal in all `keys`. */
function matchBy(
  keys: Key[],
  incoming: Keyed<SourceTask>[],
  existing: Keyed<Task>[],
  known: Matching["matches"],
): Matching["matches"] {
  const toText = (each: Keyed<unknown>): string => JSON.stringify(keys.map((key) => each[key]));
  const matched = new Set(known.values());
  const candidates = groupBy(existing.filter(({ task }) => !matched.has(task)).reverse(), toText);
  const matches = new Map(known);
  for (const each of incoming) {
    const candidate = known.has(each.task) ? undefined : candidates.get(toText(each))?.pop();
    if (candidate) matches.set(each.task, candidate.task);
  }
  return matches;
}

/** Of two tasks with one title, such as "Checkpoint", nothing says which one has been done. */
function matchByTitle(
  incoming: Keyed<SourceTask>[],
  existing: Keyed<Task>[],
  known: Matching["matches"],
): Matching["matches"] {
  const listDistinct = <Item>(tasks: Keyed<Item>[]): Keyed<Item>[] =>
    [...groupBy(tasks, ({ title }) => title).values()].filter((same) => same.length === 1).flat();
  return matchBy(["title"], listDistinct(incoming), listDistinct(existing), known);
}

function addKeys<Item extends SourceTask | Task>(
  tasks: Item[],
  getOrigin: (task: Item) => Origin,
  hasTimes: boolean,
): Keyed<Item>[] {
  const subjects = new Map(tasks.map(({ id, subject }) => [id, toOneLine(subject)]));
  const getTitle = (id = ""): string | undefined => subjects.get(id)?.replace(leadingNumber, "");
  return tasks.map((task) => ({
    task,
    sourceId: getOrigin(task).id,
    subject: subjects.get(task.id) ?? "",
    parentSubject: subjects.get(task.parent ?? ""),
    title: JSON.stringify([getOrigin(task).file, getTitle(task.parent), getTitle(task.id)]),
    createdAt: hasTimes ? task.createdAt : undefined,
  }));
}

/** What an earlier import recorded about a task. */
function readOrigin({ metadata }: Task): Origin {
  const { id, fields } = isRecord(metadata?.importedFrom) ? metadata.importedFrom : {};
  return { id, file: isRecord(fields) ? fields.file : undefined };
}

/** Names the matches that one step added to those before it. */
function listAdded(
  after: Matching["matches"],
  before: Matching["matches"],
  message: string,
): string[] {
  const ids = [...after].flatMap(([task, { id }]) => (before.has(task) ? [] : id));
  return ids.length > 0 ? [`${message} ${formatIds(ids)}.`] : [];
}
