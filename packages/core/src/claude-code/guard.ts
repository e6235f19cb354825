import type { TaskId } from "../model/ids.js";
import { isInternal, type StoredTask } from "../model/task.js";
import { allocateIds, buildTask } from "../operations/create.js";
import type { Draft } from "../operations/draft.js";
import { toIsoTime } from "../time.js";

// Claude Code deletes a list once all its tasks are completed. One hidden open task stops that.

const content = {
  subject: "Keep this list",
  description: "While this hidden task is pending, Claude Code does not delete completed tasks.",
  metadata: { _internal: true },
};

/** Whether the task is an intact guard. */
export async function isGuarding(draft: Draft, id: TaskId): Promise<boolean> {
  await draft.load([id]);
  return draft.readable([id]).some(guards);
}

/** Creates the list's guard or repairs it, and returns its id. */
export async function ensureGuard(draft: Draft): Promise<TaskId> {
  const known = (await draft.index()).working().filter(({ guard }) => guard);
  await draft.load(known.map(({ id }) => id));
  const found = draft.readable(known.map(({ id }) => id));
  const guard = found.find(guards) ?? found[0];
  if (!guard) {
    const [id] = (await allocateIds(draft, 1, 0)) as [TaskId];
    draft.add({ ...buildTask(content, id, toIsoTime(draft.now)), guard: true });
    return id;
  }
  if (!guards(guard)) {
    draft.transition(guard.id, { status: "release", force: true });
    draft.edit(guard.id).metadata = { ...guard.metadata, ...content.metadata };
  }
  return guard.id;
}

function guards(task: StoredTask): boolean {
  return Boolean(task.guard) && task.status === "pending" && isInternal(task) && !task.archived;
}
