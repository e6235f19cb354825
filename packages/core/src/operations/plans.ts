import { TaskError } from "../errors.js";
import { diffTasks } from "../model/history.js";
import type { TaskId } from "../model/ids.js";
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
  await draft.loadWithContext([task.id]);
  return findPlan(task, draft);
}

/** Reopens the plans of those tasks that are open, and the completed tasks in between. */
export async function reopenPlans(draft: Draft, ids: TaskId[]): Promise<void> {
  const tasks = draft.readable(ids).filter((task) => isOpen(task) && task.parent !== undefined);
  await draft.loadWithContext(new Set(tasks.flatMap(({ parent }) => parent ?? [])));
  const graph = memoizeGraph(draft);
  const seen = new Set<TaskId>();
  for (const task of tasks.filter((each) => findPlan(each, graph) !== undefined)) {
    for (const ancestor of walkAncestors(task, draft)) {
      if (seen.has(ancestor.id)) break;
      seen.add(ancestor.id);
      if (!isReadable(ancestor) || isOpen(ancestor)) continue;
      const before = copyTask(ancestor);
      const reopened = Object.assign(draft.edit(ancestor.id), { archived: undefined });
      draft.transition(ancestor.id, { status: "release", force: true });
      draft.record("updated", reopened, { changes: diffTasks(before, reopened) });
    }
  }
}

/** Work that has begun is on the branch of its plan, and would be missing from another's. */
export async function assertMayChangePlan(draft: Draft, moved: StoredTask): Promise<void> {
  const ids = new Set([moved.id]);
  for (let level = [moved.id]; level.length > 0; ) {
    await draft.load(level);
    const tasks = draft.readable(level);
    const begun = tasks.find(hasBegun);
    if (begun) {
      const whose = begun.id === moved.id ? "its work" : `the work of #${begun.id}`;
      throw new TaskError(
        "invalid_input",
        `Task #${moved.id} cannot move into or out of a plan, since ${whose} has begun on another branch. Add a new task there instead.`,
        { details: { taskId: moved.id } },
      );
    }
    level = tasks.flatMap(({ subtasks }) => subtasks).filter((id) => !ids.has(id) && ids.add(id));
  }
}

function hasBegun({ job, status, claim }: StoredTask): boolean {
  if (status === "in_progress" && claim?.supervised) return true;
  return job !== undefined && Boolean(job.commit ?? job.hasWork ?? job.phase !== "done");
}
