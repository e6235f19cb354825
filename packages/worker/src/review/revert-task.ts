import type { Task, TaskId, TaskList, TaskWithContext } from "@tasks/core";
import { BranchBase, createLandingId, findPresent, formatPaths, mergeChange } from "@tasks/git";
import type { Command, Runtime } from "@tasks/runtime";
import { createCheckContext, inWorkspaces } from "../checks/context.js";
import { WorkError } from "../errors.js";
import type { QueueEvent } from "../job/events.js";
import { BaseFollower } from "../landing/base-follower.js";
import { buildCommitMessage } from "../landing/commit-messages.js";
import { type Candidate, createLandingQueue } from "../landing/landing-queue.js";
import { createRedactor } from "../landing/redactor.js";
import { findAbsentTasks } from "../landing/task-presence.js";
import { findChange, openTaskWork, type TaskRequest } from "../landing/task-repository.js";
import { openLocks, openPool } from "../landing/workplace.js";
import { toPrepareSteps } from "../options.js";
import { openSandbox } from "../runs/sandbox.js";
import { listWorkers } from "../worker-status.js";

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
  signal?: AbortSignal;
};

/** The limit for the check, where the worker that last used it had none. */
const defaultTimeoutMs = 60 * 60_000;

/** Adds a commit that undoes a landed task, if the latest worker's check passes on it, and reopens the task on hold. */
export async function revertTask(request: RevertRequest): Promise<Revert> {
  const { list, runtime, signal = new AbortController().signal } = request;
  const { task, job, branch } = await openTaskWork(request);
  const refuse = (cause: string): never => {
    throw new WorkError("revert_failed", `Task #${task.id} was not reverted. ${cause}`);
  };
  if (list.settings.insideRun) refuse("Only a person can revert a task.");
  if (task.archived) refuse(`It is archived. Restore it first: tasks restore ${task.id}`);
  if (task.status !== "completed" || job.phase !== "done" || !job.hasLanded)
    return refuse("It has not landed.");
  if (!job.landing) refuse("It changed no file.");
  if (job.updatesBranch) refuse("It only merged the branch's base.");
  const profile = job.profile ?? "";
  const latest = listWorkers(list).find(({ checks }) => checks[profile] !== undefined);
  const check = request.check ?? latest?.checks[profile];
  if (!check && job.requiresCheck)
    refuse("Its check is not known on this machine. Name it with --check.");

  const { repository } = branch;
  const { from, to } = await findChange(task, job, branch);
  const message = await buildCommitMessage(
    createRedactor(list, repository.root),
    `Revert "${task.subject}"`,
    "",
    `Task-Reverts: ${task.id}`,
  );
  const head = (await repository.resolve(from)) as string;
  const change = { id: createLandingId(job.nonce, "revert"), base: to, head, message };
  const locks = openLocks(runtime.dir);
  const sandbox =
    latest?.sandbox &&
    (await openSandbox({
      list,
      repository,
      runsFolder: runtime.dir,
      openings: latest.sandbox,
      executors: [],
      commands: [check, ...(toPrepareSteps(latest.prepare) ?? []).map(({ run }) => run)],
    }));
  const [base, { pool }] = await Promise.all([
    BranchBase.open(branch),
    openPool(repository, runtime.dir, locks, { sandbox, signal }),
  ]);
  const { prepare, timeoutMs = defaultTimeoutMs } = latest ?? {};
  const context = createCheckContext({
    ...{ list, runtime, locks, timeoutMs, cwd: repository.root, emit: () => {} },
    prepare: toPrepareSteps(prepare) ?? "lockfile",
  });
  const queue = createLandingQueue(inWorkspaces(context, pool), base);
  const follower = new BaseFollower({ base, queue, check, signal, notify: () => {} });
  const candidate: Candidate = {
    task: { list, task: task as TaskWithContext, attempt: job.attempt },
    check,
    async merge(onto) {
      if ((await findAbsentTasks(repository, [task], [onto])).length > 0)
        return { kind: "blockers_missing", reason: `Its work is not on ${branch.name}.` };
      // If an earlier try was cut off after its commit, only the task is left to reopen.
      const earlier = (
        await findPresent(repository, [{ id: change.id, commit: "0".repeat(40) }], [onto])
      ).get(change.id);
      if (earlier)
        return {
          kind: "merged",
          commit: onto,
          landing: { id: change.id, commit: earlier },
          skipsCheck: true,
        };
      const merge = await mergeChange(branch, change, [], onto);
      const isEmpty = merge.kind === "merged" && !merge.landing;
      return isEmpty
        ? { kind: "blockers_missing", reason: "Later work has undone it already." }
        : merge;
    },
  };

  let event: QueueEvent;
  try {
    // After a squash, a revert on the old branch would cancel out and never reach the user's.
    await follower.getTip({ isRequired: true });
    const { base: baseCommit = "" } = await base.read();
    if (follower.problem && (await findAbsentTasks(repository, [task], [baseCommit])).length === 0)
      refuse(follower.problem);
    event = await queue.submit({ work: candidate, signal });
  } finally {
    await queue.whenIdle();
    await pool.close();
  }
  if (event.kind !== "landed" || !event.landing) return refuse(describeRefusal(event));
  const { commit } = event.landing;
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
    dependents: await findCompletedDependents(list, task),
  };
}

function describeRefusal(event: QueueEvent): string {
  if (event.kind === "conflicted")
    return `Later work conflicts with undoing it, in ${formatPaths(event.files)}.`;
  if (event.kind === "blockers_missing") return event.reason;
  if (event.kind !== "failed") return "It was interrupted.";
  if (event.failure.kind === "push") return `${event.failure.cause}. ${event.failure.output}`;
  return `The check fails without its work. ${event.failure.cause}\n${event.failure.output ?? ""}`.trim();
}

async function findCompletedDependents(list: TaskList, task: Task): Promise<TaskId[]> {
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
