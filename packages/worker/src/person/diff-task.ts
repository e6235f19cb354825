import path from "node:path";
import { Workspace } from "@tasks/git";
import { type Diff, readDiff } from "../git/diff.js";
import { getWorkspacesFolder } from "../git/workspace-pool.js";
import { findChange, openTaskWork, type TaskRequest } from "./task-repository.js";

export interface TaskDiff extends Diff {
  /** Names this state of the work. Pass it to `approveTasks` or `rejectTask`. */
  head?: string;
}

/** A task's change at any phase: the files as they are now, the saved work, or what landed. */
export async function diffTask(request: TaskRequest & { maxBytes?: number }): Promise<TaskDiff> {
  const { task, job, branch } = await openTaskWork(request);
  const { repository } = branch;
  if (
    job.workspace &&
    (job.phase === "execute" || job.phase === "commit") &&
    task.status === "in_progress"
  ) {
    const workspace = new Workspace(
      repository,
      path.join(getWorkspacesFolder(request.list.settings.runsFolder), job.workspace),
    );
    const unsaved =
      workspace.checkpoint?.branch === branch.getTaskBranch(task.id) && (await workspace.peek());
    if (unsaved) return readDiff(workspace, unsaved.base, unsaved.tree, request.maxBytes);
  }
  const { from, to } = await findChange(task, job, branch);
  return { ...(await readDiff(repository, from, to, request.maxBytes)), head: job.head };
}
