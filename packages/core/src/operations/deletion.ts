import type { TaskId } from "../model/ids.js";
import type { DeleteOptions } from "../model/inputs.js";
import type { StoredTask, Task } from "../model/task.js";
import { showTask } from "../rules/presentation.js";
import { referencesOf } from "../rules/readiness.js";
import { assertMayDelete } from "../rules/transitions.js";
import { copyTask, type Draft } from "./draft.js";
import { removeLink } from "./links.js";
import { dropOutdatedUnblocking, findUnblocked } from "./unblocking.js";

export interface Deletion {
  /** The task as it last was. A purge leaves it out, as what is returned ends up in logs. */
  task?: Task;
  unblocked: TaskId[];
}

/** Deletes the tasks in one change, and returns a result for each id. */
export async function deleteTasks(
  draft: Draft,
  ids: TaskId[],
  options: DeleteOptions,
): Promise<Deletion[]> {
  await draft.loadAround(ids);
  const deletions: Deletion[] = [];
  for (const id of ids) {
    deletions.push(await (options.purge ? purgeTask : deleteTask)(draft, id, options));
  }
  dropOutdatedUnblocking(
    draft,
    deletions.map(({ unblocked }) => unblocked),
  );
  return deletions;
}

export async function deleteTask(
  draft: Draft,
  id: TaskId,
  { purge = false, force }: DeleteOptions,
): Promise<Required<Deletion>> {
  await draft.loadAround([id]);
  const task = copyTask(draft.requireNamed(id));
  if (!force) assertMayDelete(task, draft.caller, draft);
  const shown = showTask(task, draft, draft);
  await detach(draft, task);
  draft.delete(id, purge);
  draft.record("deleted", purge ? { id } : task, purge ? {} : { task });
  const lines = [...task.blocks, ...task.subtasks];
  const { ready } = await findUnblocked(draft, { lines, parent: task.parent });
  return { task: shown, unblocked: ready };
}

/** Also takes a task that was deleted or rolled back earlier, whose text the history still has. */
async function purgeTask(draft: Draft, id: TaskId, options: DeleteOptions): Promise<Deletion> {
  const wasGiven = id !== "0" && Number(id) <= (await draft.reader.extent()).highestId;
  if (draft.get(id) || !wasGiven) {
    return { unblocked: (await deleteTask(draft, id, options)).unblocked };
  }
  draft.delete(id, true);
  draft.record("deleted", { id });
  return { unblocked: [] };
}

/** Undoes a creation that a hook refused or never finished checking. */
export async function rollBack(draft: Draft, ids: TaskId[]): Promise<true> {
  await draft.load(ids);
  for (const task of draft.readable(ids).filter(({ provisional }) => provisional)) {
    await detach(draft, task);
    draft.delete(task.id, false);
    draft.record("rolled_back", task, { task });
  }
  return true;
}

async function detach(draft: Draft, task: StoredTask): Promise<void> {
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
