import { TaskError } from "../errors.js";
import type { TaskId } from "../model/ids.js";
import { isReadable, type StoredTask } from "../model/task.js";
import { type Cycle, endOf, findCycles, type Link, taskOf, waitsOf } from "../rules/cycles.js";
import { type Graph, referencesOf } from "../rules/readiness.js";
import type { Draft } from "./draft.js";

/** Writes a link on both its ends, which must be loaded. */
export function addLink(draft: Draft, { task, kind, other }: Link): void {
  const [waiting, awaited] = [draft.edit(task), draft.edit(other)];
  if (kind === "blockedBy") {
    waiting.blockedBy.push(other);
    awaited.blocks.push(task);
  } else {
    waiting.parent = other;
    awaited.subtasks.push(task);
  }
}

/** Removes a link from whichever of its ends can be read. */
export function removeLink(draft: Draft, { task, kind, other }: Link): void {
  const remove = (owner: TaskId, field: "blocks" | "blockedBy" | "subtasks", id: TaskId): void => {
    const entry = draft.get(owner);
    if (!isReadable(entry) || !entry[field].includes(id)) return;
    draft.edit(owner)[field] = entry[field].filter((each) => each !== id);
  };
  remove(other, kind === "parent" ? "subtasks" : "blocks", task);
  if (kind === "blockedBy") remove(task, "blockedBy", other);
  else if (draft.readable([task])[0]?.parent === other) draft.edit(task).parent = undefined;
}

/** Removes every link to and from a task. */
export async function removeAllLinks(draft: Draft, task: StoredTask): Promise<void> {
  const { id } = task;
  // The index also knows of edges that another program left on one end only.
  const referrers = (await draft.index()).referrersOf(id);
  const neighbours = new Set([...referencesOf(task), ...task.blocks, ...referrers]);
  await draft.load(neighbours);
  // Emptied first, so that a task with thousands of links is not searched once for each.
  Object.assign(draft.edit(id), { blocks: [], blockedBy: [], subtasks: [] });
  for (const other of neighbours) {
    for (const kind of ["blockedBy", "parent"] as const) {
      removeLink(draft, { task: id, kind, other });
      removeLink(draft, { task: other, kind, other: id });
    }
  }
}

/** The cycles that the draft's new links close. Each such link touches one of the `roots`. */
export async function newCycles(draft: Draft, roots: TaskId[]): Promise<Iterable<Cycle>> {
  const isNew = ({ task, kind, other }: Link): boolean => {
    const before = draft.before.get(task);
    if (!isReadable(before)) return true;
    return kind === "parent" ? before.parent !== other : !before.blockedBy.includes(other);
  };
  // While no older task waits on a new one, a cycle can only be among the new ones.
  const isOld = (id: TaskId | undefined): boolean => id !== undefined && !!draft.before.get(id);
  const reachesOld = draft
    .readable(roots)
    .some((task) => isOld(task.id) || isOld(task.parent) || task.blocks.some(isOld));
  return findCycles(reachesOld ? await upstreamOf(draft, roots) : draft, roots, isNew);
}

export async function assertNoNewCycle(
  draft: Draft,
  roots: TaskId[],
  nameOf: (id: TaskId) => string = (id) => `#${id}`,
): Promise<void> {
  for (const { path } of await newCycles(draft, roots)) {
    const named = path.replace(/#(\d+)/g, (_, id: TaskId) => nameOf(id));
    throw new TaskError("cycle", `That would make a cycle, each waiting for the next: ${named}.`);
  }
}

/** Past this depth, one load of the whole list beats a trip to the store for each level. */
const mostLevels = 128;

/** Loads all that the roots wait for. A parent's other subtasks are not among that. */
async function upstreamOf(draft: Draft, roots: TaskId[]): Promise<Graph> {
  const seen = new Set(roots.map(endOf));
  let graph: Graph = draft;
  let level = [...seen];
  for (let depth = 0; level.length > 0; depth++) {
    if (depth === mostLevels) {
      const index = await draft.index();
      graph = { get: (id) => draft.get(id) ?? index.get(id) };
    }
    const unloaded = level.map(taskOf).filter((id) => !graph.get(id));
    if (unloaded.length > 0) await draft.load(unloaded);
    level = level
      .flatMap((moment) => waitsOf(moment, graph))
      .map(({ on }) => on)
      .filter((moment) => !seen.has(moment) && seen.add(moment));
  }
  return graph;
}
