import { sortedIds, type TaskId } from "../model/ids.js";
import { isReadable } from "../model/task.js";
import { isReady, isWorkable } from "../rules/readiness.js";
import type { Draft } from "./draft.js";
import type { Session } from "./session.js";

export interface Unblocking {
  /** The tasks that became ready. */
  ready: TaskId[];
  /** Those that still wait on something else. */
  waiting: TaskId[];
}

/**
 * Finds which of the tasks, and of the descendants of `lines`, the draft has freed, and tells
 * their owners.
 */
export async function findUnblocked(
  draft: Draft,
  { lines, parent }: { lines: TaskId[]; parent?: TaskId },
): Promise<Unblocking> {
  const ids = new Set(lines);
  for (let level = lines; level.length > 0; ) {
    await draft.load(level);
    const subtasks = draft.readable(level).flatMap((task) => task.subtasks);
    level = subtasks.filter((id) => !ids.has(id) && ids.add(id));
  }
  if (parent !== undefined) ids.add(parent);
  await draft.loadAround(ids);
  const wasWaiting = (id: TaskId): boolean => {
    const before = draft.before.get(id);
    return isReadable(before) && !isWorkable(before, draft.before);
  };
  return sortOut(draft, sortedIds(ids).filter(wasWaiting));
}

/**
 * Two callers that finish a task's last two blockers at once each see the other's still open.
 * Looking again after the commit makes sure that at least one of them reports the task.
 */
export async function confirmUnblocked(session: Session, first: Unblocking): Promise<TaskId[]> {
  if (first.waiting.length === 0) return first.ready;
  const ready = [...first.ready];
  const lookAgain = async (): Promise<void> => {
    const late = await session.read(async (draft) => {
      await draft.loadAround(first.waiting);
      return { ...sortOut(draft, first.waiting), messages: draft.messages };
    });
    for (const id of late.ready) ready.push(id);
    if (late.messages.length > 0) await session.store.send(late.messages);
  };
  await session.afterCommit("check what became ready", lookAgain());
  return sortedIds(ready);
}

function sortOut(draft: Draft, ids: TaskId[]): Unblocking {
  const outcome: Unblocking = { ready: [], waiting: [] };
  for (const task of draft.readable(ids)) {
    if (task.status === "completed" || task.archived) continue;
    if (isReady(task, draft)) outcome.ready.push(task.id);
    else if (isWorkable(task, draft)) draft.tellOwner("unblocked", task);
    else outcome.waiting.push(task.id);
  }
  return outcome;
}
