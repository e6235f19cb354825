import type { Task } from "@tasks/core";
import { getKeptBranchName } from "@tasks/git";
import { type Failure, hasChange } from "../job/job.js";
import { readJob } from "../job/stored-job.js";
import { listTestChanges, type TestChange } from "../job/test-change.js";

/** What a worker has recorded of a task. */
export interface TaskWork {
  /** The integration branch, and the remote that holds it. */
  branch?: string;
  remote?: string;
  /** The commit with which it landed. */
  commit?: string;
  /** The branch with its work, if it was completed and that work never landed. */
  unmergedBranch?: string;
  /** What an agent said of its finished work. A command's output is never here. */
  agentResult?: string;
  /** A check has run on its work. */
  hasCheck: boolean;
  /** It was completed outside the worker, which did not land it. */
  isUnchecked: boolean;
  testChange?: TestChange;
  /** Oldest first. A conflict uses up no try, so a number can repeat. */
  attempts: { number: number; runs: string[]; failure?: Pick<Failure, "kind" | "cause" | "run"> }[];
}

/** Undefined if no worker has taken the task. It runs no git command. */
export function getWork(task: Task): TaskWork | undefined {
  const job = readJob(task);
  if (!job) return undefined;
  const { branch, remote } = job.place;
  const isUnchecked = task.status === "completed" && !(job.phase === "done" && job.hasLanded);
  const runs = (task.attempts ?? []).map(({ run }) => run);
  const endedRuns = job.endedAttempts.at(-1)?.runCount ?? 0;
  const isUnderWay = runs.length > endedRuns;
  const attempts = [
    ...job.endedAttempts,
    ...(isUnderWay ? [{ number: job.attempt, runCount: runs.length }] : []),
  ];
  return {
    ...{ branch, remote, commit: task.commit, isUnchecked, hasCheck: job.requiresCheck === true },
    testChange: listTestChanges([task])[0],
    agentResult:
      job.phase === "done" ? (job.hasAgentResult ? task.result : undefined) : job.resultSoFar,
    unmergedBranch:
      isUnchecked && branch && hasChange(job.work)
        ? getKeptBranchName(branch, task.id, job.work.head)
        : undefined,
    attempts: attempts.map(({ runCount, ...attempt }, at) => ({
      ...attempt,
      runs: runs.slice(attempts[at - 1]?.runCount ?? 0, runCount),
    })),
  };
}
