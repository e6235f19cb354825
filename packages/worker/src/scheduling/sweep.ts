import type { TaskList } from "@tasks/core";
import { copyBranch, type IntegrationBranch, type Workspace } from "@tasks/git";
import { getMessage } from "../errors.js";
import { hasUnreadableJob, readJob } from "../job/stored-job.js";
import { formatTitle } from "../landing/commit-messages.js";
import type { Isolation } from "../steps/context.js";

/** Removes the workspaces that no unfinished task names, once their work is on a branch. */
export async function sweepWorkspaces(
  list: TaskList,
  { branch, pool }: Isolation,
  warn: (message: string) => void,
): Promise<void> {
  for (const name of pool.listNames()) {
    const workspace = pool.tryLock(name);
    if (!workspace) continue;
    try {
      if (await isDisposable(list, branch, workspace)) await pool.remove(workspace);
    } catch (error) {
      warn(`The workspace ${workspace.folder} is left in place. ${getMessage(error)}`);
    } finally {
      pool.unlock(workspace);
    }
  }
}

async function isDisposable(
  list: TaskList,
  { kept, repository }: IntegrationBranch,
  workspace: Workspace,
): Promise<boolean> {
  const { checkpoint } = workspace;
  if (!checkpoint || checkpoint.branch === copyBranch) return true;
  const id = checkpoint.branch.match(/\d+$/)?.[0] ?? "";
  if (checkpoint.branch !== kept.getTaskBranch(id) || !(await repository.resolve(checkpoint.base)))
    return false;
  const task = await list.get(id);
  const job = task && readJob(task);
  const isNeeded =
    job?.phase !== "done" && job?.workspace === workspace.name && task?.status !== "completed";
  if (isNeeded || (task && hasUnreadableJob(task))) return false;
  await kept.save(id, workspace, formatTitle(task ?? { id, subject: "Unfinished work" }));
  if (job?.phase === "done" && job.hasLanded && job.work)
    await kept.deleteSuperseded(id, job.work, true);
  return !workspace.hasUnsavedWork;
}
