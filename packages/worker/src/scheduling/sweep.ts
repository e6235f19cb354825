import type { TaskList } from "@tasks/core";
import {
  copyBranch,
  type IntegrationBranch,
  recordProofs,
  type Workspace,
  type WorkspacePool,
} from "@tasks/git";
import { getMessage } from "../errors.js";
import { hasUnreadableJob, readJob } from "../job/stored-job.js";
import { formatTitle } from "../landing/commit-messages.js";
import { getUnsavedWorkId } from "../landing/task-presence.js";

/** Removes the workspaces that no unfinished task names, once their work is on a branch. */
export async function sweepWorkspaces(
  list: TaskList,
  pool: WorkspacePool,
  branches: IntegrationBranch[],
  warn: (message: string) => void,
): Promise<void> {
  for (const name of pool.listNames()) {
    const workspace = pool.tryLock(name);
    if (!workspace) continue;
    try {
      if (await isDisposable(list, branches, workspace)) await pool.remove(workspace);
    } catch (error) {
      warn(`The workspace ${workspace.folder} is left in place. ${getMessage(error)}`);
    } finally {
      pool.unlock(workspace);
    }
  }
}

async function isDisposable(
  list: TaskList,
  branches: IntegrationBranch[],
  workspace: Workspace,
): Promise<boolean> {
  const { checkpoint } = workspace;
  if (!checkpoint || checkpoint.branch === copyBranch) return true;
  const id = checkpoint.branch.match(/\d+$/)?.[0] ?? "";
  const branch = branches.find(({ kept }) => kept.getTaskBranch(id) === checkpoint.branch);
  if (!branch || !(await branch.repository.resolve(checkpoint.base))) return false;
  const { kept } = branch;
  const task = await list.get(id);
  const job = task && readJob(task);
  const isNeeded =
    job?.phase !== "done" && job?.workspace === workspace.name && task?.status !== "completed";
  if (isNeeded || (task && hasUnreadableJob(task))) return false;
  const { head } = await kept.save(
    id,
    workspace,
    formatTitle(task ?? { id, subject: "Unfinished work" }),
  );
  if (job && job.phase !== "done" && job.workspace === workspace.name)
    recordProofs(branch.repository, new Map([[getUnsavedWorkId(job), head]]));
  // A parent's workspace still has its earlier work, which landed with a subtask.
  if (job?.phase === "done" && job.hasLanded)
    for (const work of [job.work, job.work?.earlier])
      if (work) await kept.deleteSuperseded(id, work, true);
  return !workspace.hasUnsavedWork;
}
