import { TaskError } from "../errors.js";
import type { TaskId } from "../model/ids.js";
import { isReadable, type StoredTask } from "../model/task.js";
import { type Cycle, findCycles, getTaskId, getWaits, type Link, toEnd } from "../rules/cycles.js";
import { type Graph, referencesOf } from "../rules/readiness.js";
import type { Draft } from "./draft.js";

/** Writes a link on both its ends, which must be loaded. */
export function addLink(draft: Draft, { task, kind, other }: Link): void {
  const [waiting, awaited] = [draft.edit(task), draft.edit(other)];
  if (kind === "blockedBy") {
    waiting.blockedBy.push(other);
    awaited.blocks.push(task);
  } else {
    if (waiting.branch !== undefined)
      throw new TaskError(
        "invalid_input",
        `A plan cannot be part of another task (#${other}). Add an ordinary subtask there, or make one plan wait for the other.`,
      );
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
  const referrers = (await draft.index()).getReferrers(id);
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
export async function findNewCycles(draft: Draft, roots: TaskId[]): Promise<Iterable<Cycle>> {
  const isNew = ({ task, kind, other }: Link): boolean => {
    const before = draft.before.get(task);
    if (!isReadable(before)) return true;
    return kind === "parent" ? before.parent !== other : !before.blockedBy.includes(other);
  };
  // If no existing task waits on a new one, any cycle must be among the new tasks.
  const isOld = (id: TaskId | undefined): boolean => id !== undefined && !!draft.before.get(id);
  const reachesOld = draft
    .readable(roots)
    .some((task) => isOld(task.id) || isOld(task.parent) || task.blocks.some(isOld));
  return findCycles(reachesOld ? await loadUpstream(draft, roots) : draft, roots, isNew);
}

export async function assertNoNewCycle(
  draft: Draft,
  roots: TaskId[],
  describeTask: (id: TaskId) => string = (id) => `#${id}`,
): Promise<void> {
  for (const { path } of await findNewCycles(draft, roots)) {
    const named = path.replace(/#(\d+)/g, (_, id: TaskId) => describeTask(id));
    throw new TaskError("cycle", `That would make a cycle, each waiting for the next: ${named}.`);
  }
}

/** Beyond this depth, loading the whole list is cheaper than one store read for each level. */
const maxLevels = 128;

/** Loads everything that the roots wait for. That excludes a parent's other subtasks. */
async function loadUpstream(draft: Draft, roots: TaskId[]): Promise<Graph> {
  const seen = new Set(roots.map(toEnd));
  let graph: Graph = draft;
  let level = [...seen];
  for (let depth = 0; level.length > 0; depth++) {
    if (depth === maxLevels) {
      const index = await draft.index();
      graph = { get: (id) => draft.get(id) ?? index.get(id) };
    }
    const unloaded = level.map(getTaskId).filter((id) => !graph.get(id));
    if (unloaded.length > 0) await draft.load(unloaded);
    level = level
      .flatMap((milestone) => getWaits(milestone, graph))
      .map(({ on }) => on)
      .filter((milestone) => !seen.has(milestone) && seen.add(milestone));
  }
  return graph;
}
