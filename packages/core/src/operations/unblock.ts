import { sortedIds, type TaskId } from "../model/ids.js";
import { isReadable, type StoredTask } from "../model/task.js";
import { filterOpen, isReady, isWorkable, memoizeGraph } from "../rules/readiness.js";
import type { Draft } from "./draft.js";
import type { Session } from "./session.js";

export interface Unblocking {
  /** The tasks that became ready. */
  ready: TaskId[];
  /** Those that still wait on something else. */
  waiting: TaskId[];
}

/**
 * Finds which of `subtreeRoots`, their descendants and `parent` the draft has unblocked, and sends
 * their owners a message.
 */
export async function findUnblocked(
  draft: Draft,
  { subtreeRoots, parent }: { subtreeRoots: TaskId[]; parent?: TaskId },
): Promise<Unblocking> {
  const ids = new Set(subtreeRoots);
  for (let level = subtreeRoots; level.length > 0; ) {
    await draft.load(level);
    const subtasks = draft.readable(level).flatMap((task) => task.subtasks);
    level = subtasks.filter((id) => !ids.has(id) && ids.add(id));
  }
  if (parent !== undefined) ids.add(parent);
  if (ids.size === 0) return { ready: [], waiting: [] };
  const earlier = memoizeGraph(draft.before);
  const wasWaiting = (id: TaskId): boolean => {
    const before = earlier.get(id);
    return isReadable(before) && !isWorkable(before, earlier);
  };
  return partitionByReadiness(draft, sortedIds(ids), wasWaiting);
}

/**
 * In a change to several tasks, a later step may start, complete or delete a task that an earlier
 * step unblocked. This removes such tasks, and repeats, from the id lists and from the messages.
 */
export function dropOutdatedUnblocking(draft: Draft, idLists: TaskId[][]): void {
  const graph = memoizeGraph(draft);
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
 * Two callers that complete a task's last two blockers at the same time each see the other's as
 * still open. Checking again after the commit ensures that at least one of them reports the task.
 */
export async function confirmUnblocked(session: Session, first: Unblocking): Promise<TaskId[]> {
  if (first.waiting.length === 0) return first.ready;
  const ready = [...first.ready];
  const lookAgain = async (): Promise<void> => {
    const late = await session.change("task", (draft) =>
      partitionByReadiness(draft, first.waiting, () => true),
    );
    for (const id of late.ready) ready.push(id);
  };
  await session.afterCommit("check what became ready", lookAgain());
  return sortedIds(ready);
}

async function partitionByReadiness(
  draft: Draft,
  ids: TaskId[],
  wasWaiting: (id: TaskId) => boolean,
): Promise<Unblocking> {
  const outcome: Unblocking = { ready: [], waiting: [] };
  const undecided: TaskId[] = [];
  await draft.load(ids);
  for (const task of draft.readable(ids)) {
    if (task.status === "completed" || task.archived) continue;
    ((await hasOpenAmongMany(draft, task)) ? outcome.waiting : undecided).push(task.id);
  }
  await draft.loadWithContext(undecided);
  const graph = memoizeGraph(draft);
  for (const task of draft.readable(undecided.filter(wasWaiting))) {
    if (isReady(task, graph)) outcome.ready.push(task.id);
    else if (isWorkable(task, graph)) draft.notifyOwner("unblocked", task);
    else outcome.waiting.push(task.id);
  }
  return outcome;
}

const few = 16;

/**
 * Avoids reading a task's thousands of blockers or subtasks each time one is completed. It starts
 * with the newest, which are handed out last, and stops at the first open one.
 */
async function hasOpenAmongMany(draft: Draft, task: StoredTask): Promise<boolean> {
  const awaited = task.blockedBy.concat(task.subtasks);
  for (let size = 2; awaited.length > few; size *= 4) {
    const batch = awaited.splice(-size);
    await draft.load(batch);
    if (filterOpen(batch, draft).length > 0) return true;
  }
  return false;
}
