import path from "node:path";
import { type Diff, readDiff, Workspace } from "@tasks/git";
import { findChange, openTaskWork, type TaskRequest } from "../landing/task-repository.js";
import { getWorkspacesFolder } from "../landing/workplace.js";

export interface TaskDiff extends Diff {
  /** Names this state of the work. Pass it to `approveTasks` or `rejectTask`. */
  head?: string;
}

/** A task's change at any phase: the files as they are now, the saved work, or what landed. */
export async function diffTask(request: TaskRequest & { maxBytes?: number }): Promise<TaskDiff> {
  const { task, job, work, branch } = await openTaskWork(request);
  const { repository, kept } = branch;
  if (
    (job.phase === "execute" || job.phase === "commit") &&
    job.workspace &&
    task.status === "in_progress"
  ) {
    const folder = path.join(getWorkspacesFolder(request.list.settings.runsFolder), job.workspace);
    const workspace = new Workspace(repository, folder);
    const unsaved =
      workspace.checkpoint?.branch === kept.getTaskBranch(task.id) && (await workspace.peek());
    if (unsaved) return readDiff(workspace, unsaved.base, unsaved.tree, request.maxBytes);
  }
  const { from, to } = await findChange(task, job, branch);
  return { ...(await readDiff(repository, from, to, request.maxBytes)), head: work.head };
}
