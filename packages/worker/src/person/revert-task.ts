import path from "node:path";
import { type Task, type TaskId, variablesOf } from "@tasks/core";
import { formatPaths } from "@tasks/git";
import type { Command, Runtime } from "@tasks/runtime";
import { WorkError } from "../errors.js";
import { readTail } from "../executors/runs.js";
import { toInertLine } from "../git/commit-messages.js";
import type { IntegrationBranch } from "../git/integration-branch.js";
import { syncBranch } from "../git/sync-branch.js";
import { listIncludedFiles, WorkspacePool } from "../git/workspace-pool.js";
import { readJob } from "../job/job.js";
import { Locks } from "../lock.js";
import { takeSlotNumber } from "../scheduling/slots.js";
import { listWorkers } from "../worker-status.js";
import { findChange, openTaskWork, type TaskRequest } from "./task-repository.js";

export interface Revert {
  task: Task;
  /** The commit that undoes the task, and the branch that it is on. */
  commit: string;
  branch: string;
  /** Completed tasks that depend on it, directly or not. They stay completed. */
  dependents: TaskId[];
}

type RevertRequest = TaskRequest & {
  runtime: Runtime;
  /** Default: the check that a worker last used for the task's profile on this machine. */
  check?: Command;
};

/** Adds a commit that undoes a landed task, if the latest worker's check passes on it, and reopens the task on hold. */
export async function revertTask(request: RevertRequest): Promise<Revert> {
  const { list } = request;
  const { task, job, branch } = await openTaskWork(request);
  const refuse = (cause: string): never => {
    throw new WorkError("revert_failed", `Task #${task.id} was not reverted. ${cause}`);
  };
  if (list.settings.insideRun) refuse("Only a person can revert a task.");
  if (task.archived) refuse(`It is archived. Restore it first: tasks restore ${task.id}`);
  if (!task.commit) refuse("It has not landed.");
  if (job.head === job.base) refuse("It changed no file.");
  const { repository } = branch;
  const { from, to } = await findChange(task, job, branch);
  const before = (await repository.resolve(from)) as string;

  // After a squash, a revert on the old branch would cancel out and never reach the user's.
  await syncBranch(branch, () => {});

  let commit: string | undefined;
  for (let tip = ""; !commit || !(await branch.advance(tip, commit)); ) {
    tip = await branch.getTip();
    const { tree, conflicts } = await repository.replay(tip, to, before);
    if (conflicts.length > 0)
      refuse(`Later work conflicts with undoing it, in ${formatPaths(conflicts)}.`);
    // If an earlier try was cut off after its commit, only the task is left to reopen.
    const isUndone = tree === (await repository.getTree(tip));
    commit = isUndone
      ? tip
      : await repository.commit(
          tree,
          [tip],
          `Revert "${toInertLine(task.subject)}" (task ${task.id})`,
        );
    const failure = isUndone ? undefined : await checkCommit(request, branch, task, commit);
    if (failure) refuse(failure);
  }
  const note = `Reverted on ${branch.name} by commit ${commit.slice(0, 8)}.`;
  const reopened = await list.update(task.id, {
    status: "pending",
    owner: "",
    result: "",
    hold: "Reverted",
    note,
  });
  return {
    task: reopened.task,
    commit,
    branch: branch.name,
    dependents: await findCompletedDependents(request, task),
  };
}

/** Returns why the commit fails, if it does. */
async function checkCommit(
  { list, runtime, check: given }: RevertRequest,
  branch: IntegrationBranch,
  task: Task,
  commit: string,
): Promise<string | undefined> {
  const { profile = "", wasChecked } = readJob(task) ?? {};
  const latest = listWorkers(list).find(({ checks }) => checks[profile] !== undefined);
  const [check, prepare] = [given ?? latest?.checks[profile], latest?.prepare];
  if (!check && wasChecked) return "Its check is not known on this machine. Name it with --check.";
  if (!check) return undefined;
  const { repository } = branch;
  const locks = new Locks(path.join(runtime.dir, "locks"));
  const pool = new WorkspacePool(
    repository,
    runtime.dir,
    locks,
    await listIncludedFiles(repository),
  );
  const slot = takeSlotNumber(locks);
  const env = {
    ...variablesOf(list.settings),
    TASK_ID: task.id,
    TASK_IDS: task.id,
    TASK_ROOT: repository.root,
    TASK_SLOT: String(slot.number),
  };
  try {
    return await pool.withCopy(commit, async (workspace) => {
      pool.copyIncludedFiles(workspace);
      const steps: [string, Command | undefined][] = [
        ["preparation", prepare],
        ["check", check],
      ];
      for (const [name, command] of steps) {
        const run =
          command &&
          (await runtime.run({
            type: "local_bash",
            command,
            env,
            cwd: workspace.cwd,
            starter: "worker",
          }));
        if (run && run.status !== "completed")
          return `The ${name} fails without its work: ${run.error ?? "it was stopped"}\n${await readTail(runtime, run, 2000)}`.trim();
      }
      return undefined;
    });
  } finally {
    slot.release();
    await pool.close();
  }
}

async function findCompletedDependents({ list }: RevertRequest, task: Task): Promise<TaskId[]> {
  const ids = new Set(task.blocks);
  const completed: TaskId[] = [];
  for (const id of ids) {
    const dependent = await list.get(id);
    if (dependent?.status !== "completed") continue;
    completed.push(id);
    for (const next of dependent.blocks) ids.add(next);
  }
  return completed;
}
