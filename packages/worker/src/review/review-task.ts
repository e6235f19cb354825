import { type Task, TaskError, type TaskList, type TaskRef, toTaskId } from "@tasks/core";
import { openTaskWork } from "../landing/task-repository.js";

/** Approves work that waits for a review, all or none. A worker then lands it. */
export async function approveTasks(request: {
  list: TaskList;
  ids: TaskRef[];
  /** By id, the `head` of the diff that the person saw. */
  heads?: Record<string, string | undefined>;
  cwd?: string;
}): Promise<Task[]> {
  const { list, ids, heads = {}, cwd } = request;
  const reviews = [];
  for (const id of new Set(ids)) {
    if ((await list.get(id))?.holdKind === "review") await assertBranchUnchanged(list, id, cwd);
    reviews.push({ id, approved: true, head: heads[toTaskId(id) ?? ""] });
  }
  return list.review(reviews);
}

/** Sends work that waits for a review back to its agent, with the reason. */
export async function rejectTask(request: {
  list: TaskList;
  id: TaskRef;
  reason: string;
  head?: string;
}): Promise<Task> {
  const { list, id, reason, head } = request;
  const [task] = await list.review([{ id, approved: false, reason, head }]);
  return task as Task;
}

/** Someone who commits to the task's branch would expect those commits to land, and they are unchecked. */
async function assertBranchUnchanged(list: TaskList, id: TaskRef, cwd?: string): Promise<void> {
  const opened = await openTaskWork({ list, id, cwd }).catch(() => undefined);
  if (!opened) return;
  const { task, work, branch } = opened;
  if (!(await branch.kept.locate(task.id, work)).added) return;
  const name = branch.kept.getName(task.id, work.head);
  const message = `The work on task #${task.id} has changed since its check: ${name} has new commits. Reject it to have them checked.`;
  throw new TaskError("conflict", message, { details: { taskId: task.id } });
}
