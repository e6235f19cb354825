import type { TaskId, TaskRef } from "../model/ids.js";
import type { ImportedTask } from "../model/inputs.js";
import { isReadable, type StoredTask } from "../model/task.js";
import type { Link } from "../rules/cycles.js";
import { assertTaskFits } from "../rules/task-size.js";
import { toIsoTime } from "../time.js";
import { allocateIds, buildTask, getPlannedLinks, quoted } from "./create.js";
import type { Draft } from "./draft.js";
import { addLink, findNewCycles, removeLink } from "./links.js";
import { reopenPlans } from "./plans.js";

export interface ImportReport {
  created: number;
  skipped: number;
  /** Describes each task that was skipped because of a problem, and each dropped edge. */
  warnings: string[];
}

/** Every task of the list, working and archived. */
export async function readAllTasks(draft: Draft): Promise<StoredTask[]> {
  const working = (await draft.index()).working();
  return working.concat((await draft.reader.archived()).filter(isReadable));
}

export function indexByImportId(tasks: StoredTask[]): Map<unknown, TaskId> {
  const imported = tasks.filter(({ metadata }) => metadata?.importId !== undefined);
  return new Map(imported.map(({ id, metadata }) => [metadata?.importId, id]));
}

/**
 * Adds tasks from another tool. Unlike a plan, it drops invalid edges with a warning. `known` maps
 * import ids to existing tasks.
 */
export async function importTasks(
  draft: Draft,
  items: ImportedTask[],
  known: Map<unknown, TaskId>,
): Promise<ImportReport> {
  const warnings: string[] = [];
  const getKnownId = ({ sameAs, importId }: ImportedTask): TaskId | undefined =>
    sameAs === undefined ? known.get(importId) : String(sameAs);
  const fresh = removeDuplicates(items, warnings).filter((item) => getKnownId(item) === undefined);
  const working = fresh.filter(({ archived }) => !archived).length;
  const ids = await allocateIds(draft, fresh.length, working);

  const idsByKey = new Map<string, TaskId>();
  const names = new Map<TaskId, string>();
  const register = (item: ImportedTask, id: TaskId | undefined): void => {
    if (id === undefined) return;
    names.set(id, describeTask(item));
    if (item.key === undefined) return;
    if (!idsByKey.has(String(item.key))) idsByKey.set(String(item.key), id);
    else warnings.push(`Several tasks have the id ${describeTask(item)}. Edges lead to the first.`);
  };
  const freshIds = new Map(fresh.map((item, at) => [item, ids[at] as TaskId]));
  const parseId = (item: ImportedTask): TaskId | undefined =>
    freshIds.get(item) ?? getKnownId(item);
  for (const item of items) register(item, parseId(item));

  for (const [index, item] of items.entries()) {
    const id = freshIds.get(item);
    if (id === undefined) continue;
    const task = buildImportedTask(item, id, draft);
    assertTaskFits(task, { index });
    draft.add(task);
    draft.record("imported", task);
  }

  const isFresh = new Set(ids);
  const links = items.flatMap((item): Link[] => {
    const id = parseId(item);
    const resolve = (reference: TaskRef): TaskId | undefined => {
      const other = idsByKey.get(String(reference));
      if (other === undefined && freshIds.has(item)) {
        warnings.push(
          `Dropped the edge from ${describeTask(item)} to ${quoted(reference)}, which is not there.`,
        );
      }
      return other;
    };
    return id === undefined ? [] : getPlannedLinks(item, id, resolve);
  });
  // Edges between two existing tasks are not imported again, because someone may have edited them.
  const newLinks = links.filter(({ task, other }) => isFresh.has(task) || isFresh.has(other));
  await draft.load(newLinks.flatMap(({ task, other }) => [task, other]));
  for (const link of newLinks) {
    const hasParent = link.kind === "parent" && draft.require(link.task).parent !== undefined;
    if (!hasParent) addLink(draft, link);
  }
  draft.sortIdLists();

  for (const { link } of [...(await findNewCycles(draft, ids))]) {
    removeLink(draft, link);
    const [task, other] = [link.task, link.other].map((id) => names.get(id) ?? `#${id}`);
    const relation = link.kind === "parent" ? "is part of" : "waits for";
    warnings.push(`Dropped the edge by which ${task} ${relation} ${other}: it closes a cycle.`);
  }
  await reopenPlans(draft, ids);
  return { created: fresh.length, skipped: items.length - fresh.length, warnings };
}

function describeTask({ key, subject }: ImportedTask): string {
  return quoted(key ?? subject);
}

function removeDuplicates(items: ImportedTask[], warnings: string[]): ImportedTask[] {
  const seen = new Set<string>();
  return items.filter((item) => {
    if (item.importId === undefined) return true;
    if (!seen.has(item.importId)) return seen.add(item.importId);
    warnings.push(
      `Skipped ${quoted(item.subject)}: its id ${quoted(item.importId)} is a duplicate.`,
    );
    return false;
  });
}

function buildImportedTask(item: ImportedTask, id: TaskId, draft: Draft): StoredTask {
  const now = toIsoTime(draft.now);
  const time = (value: string | undefined): string | undefined =>
    value && new Date(value).toISOString();
  const { importId, status = "pending", notes = [] } = item;
  const task = buildTask(item, id, time(item.createdAt) ?? now, draft.caller.cwd);
  if (importId !== undefined) task.metadata = { ...task.metadata, importId };
  return Object.assign(task, {
    status,
    notes: notes.map(({ text, author = draft.caller.agent, at }) => ({
      text,
      author,
      at: time(at) ?? now,
    })),
    result: item.result || undefined,
    startedAt: status === "pending" ? undefined : time(item.startedAt),
    completedAt: status === "completed" ? time(item.completedAt) : undefined,
    archived: item.archived || undefined,
  });
}
