import { sortedIds, type TaskId } from "../model/ids.js";
import { isReadable, type StoredTask } from "../model/task.js";
import { isReady, isWorkable, openAmong, standingStill } from "../rules/readiness.js";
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
  if (ids.size === 0) return { ready: [], waiting: [] };
  const earlier = standingStill(draft.before);
  const wasWaiting = (id: TaskId): boolean => {
    const before = earlier.get(id);
    return isReadable(before) && !isWorkable(before, earlier);
  };
  return sortOut(draft, sortedIds(ids), wasWaiting);
}

/**
 * In a change to several tasks, a later step may start, complete or delete a task that an earlier
 * step unblocked. This removes such tasks, and repeats, from the id lists and from the messages.
 */
export function dropOutdatedUnblocking(draft: Draft, idLists: TaskId[][]): void {
  const graph = standingStill(draft);
  const isStill = (id: TaskId, test: typeof isReady): boolean =>
    draft.readable([id]).some((task) => test(task, graph));
  const reported = new Set<TaskId>();
  for (const ids of idLists) {
    for (const id of ids.splice(0)) {
      if (!reported.has(id) && isStill(id, isReady)) ids.push(id);
      reported.add(id);
    }
  }
  for (const message of draft.messages.splice(0)) {
    if (message.type !== "unblocked" || isStill(message.taskId, isWorkable))
      draft.messages.push(message);
  }
}

/**
 * Two callers that finish a task's last two blockers at once each see the other's still open.
 * Looking again after the commit makes sure that at least one of them reports the task.
 */
export async function confirmUnblocked(session: Session, first: Unblocking): Promise<TaskId[]> {
  if (first.waiting.length === 0) return first.ready;
  const ready = [...first.ready];
  const lookAgain = async (): Promise<void> => {
    const late = await session.change("task", (draft) => sortOut(draft, first.waiting, () => true));
    for (const id of late.ready) ready.push(id);
  };
  await session.afterCommit("check what became ready", lookAgain());
  return sortedIds(ready);
}

async function sortOut(
  draft: Draft,
  ids: TaskId[],
  wasWaiting: (id: TaskId) => boolean,
): Promise<Unblocking> {
  const outcome: Unblocking = { ready: [], waiting: [] };
  const undecided: TaskId[] = [];
  await draft.load(ids);
  for (const task of draft.readable(ids)) {
    if (task.status === "completed" || task.archived) continue;
    ((await waitsForOneOfMany(draft, task)) ? outcome.waiting : undecided).push(task.id);
  }
  await draft.loadAround(undecided);
  const graph = standingStill(draft);
  for (const task of draft.readable(undecided.filter(wasWaiting))) {
    if (isReady(task, graph)) outcome.ready.push(task.id);
    else if (isWorkable(task, graph)) draft.tellOwner("unblocked", task);
    else outcome.waiting.push(task.id);
  }
  return outcome;
}

const few = 16;

/**
 * Spares reading all of a task's thousands of blockers or subtasks each time that one is completed.
 * It looks from the newest, which are handed out last, and stops at the first that is open.
 */
async function waitsForOneOfMany(draft: Draft, task: StoredTask): Promise<boolean> {
  const awaited = task.blockedBy.concat(task.subtasks);
  for (let size = 2; awaited.length > few; size *= 4) {
    const batch = awaited.splice(-size);
    await draft.load(batch);
    if (openAmong(batch, draft).length > 0) return true;
  }
  return false;
}
