import type { TaskList } from "@tasks/core";
import { getMessage } from "../errors.js";
import { readJob } from "../job/job.js";
import type { IntegrationBranch } from "./integration-branch.js";
import type { WorkspaceLease, WorkspacePool } from "./workspace-pool.js";

/** Removes the workspaces that no unfinished task names, once their work is on a branch. */
export async function sweepWorkspaces(
  list: TaskList,
  branch: IntegrationBranch,
  pool: WorkspacePool,
  warn: (message: string) => void,
): Promise<void> {
  for (const name of pool.listNames()) {
    const lease = pool.tryLock(name);
    if (!lease) continue;
    try {
      if (await isDisposable(list, branch, lease)) await pool.remove(lease);
    } catch (error) {
      warn(`The workspace ${lease.workspace.folder} is left in place. ${getMessage(error)}`);
    } finally {
      pool.unlock(lease);
    }
  }
}

async function isDisposable(
  list: TaskList,
  branch: IntegrationBranch,
  { name, workspace }: WorkspaceLease,
): Promise<boolean> {
  const { checkpoint } = workspace;
  if (!checkpoint || checkpoint.branch === "check") return true;
  const id = checkpoint.branch.match(/\d+$/)?.[0] ?? "";
  const isOfThisBranch =
    checkpoint.branch === branch.getTaskBranch(id) &&
    (await branch.repository.resolve(checkpoint.base));
  if (!isOfThisBranch) return false;
  const task = await list.get(id);
  if (task && task.status !== "completed" && readJob(task)?.workspace === name) return false;
  await branch.saveWork(workspace, task ?? { id, subject: "Unfinished work" });
  if (task?.commit && (await branch.repository.resolve(task.commit)))
    await branch.deleteMergedBranches(id, task.commit);
  return !workspace.hasUnsavedWork;
}
