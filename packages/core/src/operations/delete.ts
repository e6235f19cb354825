import type { TaskId } from "../model/ids.js";
import type { DeleteOptions } from "../model/inputs.js";
import type { Task } from "../model/task.js";
import { toTask } from "../rules/derived-state.js";
import { assertMayEndHold } from "../rules/holds.js";
import { assertMayDelete } from "../rules/transitions.js";
import { copyTask, type Draft } from "./draft.js";
import { addLink, removeAllLinks } from "./links.js";
import { assertMayDeletePlan } from "./plans.js";
import { purgeQuotes, readTraces } from "./purge.js";
import type { Session } from "./session.js";
import { dropOutdatedUnblocking, findUnblocked } from "./unblock.js";

export interface Deletion {
  /** The task before it was deleted. A purge omits it, because return values end up in logs. */
  task?: Task;
  unblocked: TaskId[];
}

/** Deletes the tasks in one change, and returns a result for each id. */
export async function deleteTasks(
  session: Session,
  ids: TaskId[],
  options: DeleteOptions,
): Promise<Deletion[]> {
  session.assertOpen();
  const traces = options.purge && (await readTraces(session, ids));
  return session.change("list", async (draft) => {
    if (traces) await purgeQuotes(draft, traces);
    return draftDeletions(draft, ids, options);
  });
}

async function draftDeletions(
  draft: Draft,
  ids: TaskId[],
  options: DeleteOptions,
): Promise<Deletion[]> {
  await draft.loadWithContext(ids);
  const deletions: Deletion[] = [];
  for (const id of ids) {
    deletions.push(await (options.purge ? purgeTask : deleteTask)(draft, id, options, ids));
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
  deletedWithIt: TaskId[],
): Promise<Required<Deletion>> {
  await draft.loadWithContext([id]);
  const task = copyTask(draft.requireNamed(id));
  assertMayEndHold(task, draft.caller);
  if (!force) assertMayDelete(task, draft.caller, draft);
  if (!force && task.branch !== undefined) await assertMayDeletePlan(draft, task, deletedWithIt);
  const shown = toTask(task, draft, draft);
  await removeAllLinks(draft, task);
  // With no parent, its subtasks would leave their plan and its branch.
  if (shown.plan !== undefined && task.parent !== undefined) {
    for (const subtask of draft.readable(task.subtasks).filter(({ parent }) => !parent))
      addLink(draft, { task: subtask.id, kind: "parent", other: task.parent });
  }
  draft.delete(id, purge);
  draft.record("deleted", purge ? { id } : task, purge ? {} : { task });
  const subtreeRoots = [...task.blocks, ...task.subtasks];
  const { ready } = await findUnblocked(draft, { subtreeRoots, parent: task.parent });
  return { task: shown, unblocked: ready };
}

/**
 * Also accepts a task that was deleted or rolled back earlier, whose text is still in the history.
 */
async function purgeTask(
  draft: Draft,
  id: TaskId,
  options: DeleteOptions,
  deletedWithIt: TaskId[],
): Promise<Deletion> {
  const wasGiven = id !== "0" && Number(id) <= (await draft.reader.extent()).highestId;
  if (draft.get(id) || !wasGiven) {
    return { unblocked: (await deleteTask(draft, id, options, deletedWithIt)).unblocked };
  }
  draft.delete(id, true);
  draft.record("deleted", { id });
  return { unblocked: [] };
}
