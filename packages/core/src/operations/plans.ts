import { TaskError } from "../errors.js";
import { diffTasks } from "../model/history.js";
import { formatIds, type TaskId } from "../model/ids.js";
import { isReadable, type StoredTask } from "../model/task.js";
import { findPlan } from "../rules/plans.js";
import { isOpen, memoizeGraph, walkAncestors } from "../rules/readiness.js";
import { copyTask, type Draft } from "./draft.js";

/** The plan of the task that a worker has given to the calling agent, if any. */
export async function findCallersPlan(draft: Draft): Promise<TaskId | undefined> {
  const { agent, isAgent } = draft.caller;
  const owned = isAgent ? await draft.reader.ownedBy(agent) : [];
  await draft.load(owned);
  const task = draft.readable(owned).find(({ claim }) => claim?.supervised);
  if (!task) return undefined;
  await draft.loadAncestors([task.id]);
  return findPlan(task, draft);
}

/** Reopens the plans of those tasks that are open, and the completed tasks in between. */
export async function reopenPlans(draft: Draft, ids: TaskId[]): Promise<void> {
  const tasks = draft.readable(ids).filter((task) => isOpen(task) && task.parent !== undefined);
  await draft.loadAncestors(tasks.map(({ id }) => id));
  const graph = memoizeGraph(draft);
  const seen = new Set<TaskId>();
  for (const task of tasks.filter((each) => findPlan(each, graph) !== undefined)) {
    for (const ancestor of walkAncestors(task, draft)) {
      if (seen.has(ancestor.id)) break;
      seen.add(ancestor.id);
      if (!isReadable(ancestor) || isOpen(ancestor)) continue;
      await draft.loadWithContext([ancestor.id]);
      const before = copyTask(ancestor);
      const reopened = Object.assign(draft.edit(ancestor.id), { archived: undefined });
      draft.transition(ancestor.id, { status: "release", force: true });
      draft.record("updated", reopened, { changes: diffTasks(before, reopened) });
    }
  }
}

/** Work that has begun is on the branch of its plan, and would be missing from another's. */
export async function assertMayChangePlan(draft: Draft, moved: StoredTask): Promise<void> {
  const begun = (await loadSubtree(draft, moved.id)).find(hasBegun);
  if (!begun) return;
  const whose = begun.id === moved.id ? "its work" : `the work of #${begun.id}`;
  throw new TaskError(
    "invalid_input",
    `Task #${moved.id} cannot move into or out of a plan, since ${whose} has begun on another branch. Add a new task there instead.`,
    { details: { taskId: moved.id } },
  );
}

/** The tasks that outlived their plan would be done with no goal, and on another branch. */
export async function assertMayDeletePlan(
  draft: Draft,
  plan: StoredTask,
  deletedWithIt: TaskId[],
): Promise<void> {
  const deleted = new Set([plan.id, ...deletedWithIt]);
  const tasks = await loadSubtree(draft, plan.id);
  const left = tasks.filter((task) => isOpen(task) && !deleted.has(task.id)).map(({ id }) => id);
  if (left.length === 0) return;
  throw new TaskError(
    "invalid_input",
    `The plan #${plan.id} has unfinished tasks, which would be done without it: ${formatIds(left)}. Delete them too.`,
    { details: { taskId: plan.id, canForce: true } },
  );
}

/** A task and all those below it, level by level. */
async function loadSubtree(draft: Draft, root: TaskId): Promise<StoredTask[]> {
  const ids = new Set([root]);
  for (let level = [root]; level.length > 0; ) {
    await draft.load(level);
    const below = draft.readable(level).flatMap(({ subtasks }) => subtasks);
    level = below.filter((id) => !ids.has(id) && ids.add(id));
  }
  return draft.readable([...ids]);
}

function hasBegun({ job, status, claim }: StoredTask): boolean {
  if (status === "in_progress" && claim?.supervised) return true;
  return job !== undefined && Boolean(job.commit ?? job.hasWork ?? job.phase !== "done");
}
