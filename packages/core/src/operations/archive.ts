import type { TaskId } from "../model/ids.js";
import { assertListFits } from "../model/limits.js";
import { isInternal, type StoredTask, type Task } from "../model/task.js";
import { toTask } from "../rules/derived-state.js";
import { isOpen } from "../rules/readiness.js";
import type { Draft } from "./draft.js";

/** Moves the completed tasks to the archive. */
export function archiveCompleted(draft: Draft): Promise<TaskId[]> {
  return archive(draft, (task) => !isOpen(task));
}

/** Moves every task to the archive or, with `onlyIfFinished`, none while one is still open. */
export async function resetList(draft: Draft, onlyIfFinished: boolean): Promise<TaskId[]> {
  if (onlyIfFinished) {
    const index = await draft.index();
    if (index.unreadable.size > 0 || index.listed().some(isOpen)) return [];
    const ids = index.listed().map(({ id }) => id);
    await draft.load(ids);
    if (draft.readable(ids).some(isOpen)) return [];
  }
  return archive(draft, () => true);
}

async function archive(draft: Draft, isChosen: (task: StoredTask) => boolean): Promise<TaskId[]> {
  const index = await draft.index();
  const internal = index.working().filter((task) => isInternal(task) && !task.guard);
  const ids = [...index.listed(), ...internal].filter(isChosen).map(({ id }) => id);
  await draft.load(ids);
  const tasks = draft
    .readable(ids)
    .filter((task) => isChosen(task) && !task.archived && !task.provisional);
  for (const task of tasks) {
    draft.edit(task.id).archived = true;
    draft.record("archived", task);
  }
  return tasks.filter((task) => !isInternal(task)).map(({ id }) => id);
}

export async function restoreTask(draft: Draft, id: TaskId): Promise<Task> {
  await draft.loadWithContext([id]);
  if (draft.require(id).archived) {
    assertListFits((await draft.reader.extent()).size + 1);
    draft.edit(id).archived = undefined;
    draft.record("restored", draft.require(id));
  }
  return toTask(draft.require(id), draft, draft);
}
