import type { Task } from "@tasks/core";
import { isThisMachine } from "@tasks/process";
import { type ActiveJob, hasChange, hasUnsavedWork, type Job } from "./job.js";
import { readJob } from "./stored-job.js";
import { hashText } from "./unseen.js";

// Part of the reducer: the job that a worker goes on from when it claims a task.

/** The key in the metadata of a task that brings the named branch up to date with its base. */
export const updatesBranchKey = "updatesBranch";

/** Beside that key: a commit that someone else pushed to the branch, which is merged in place of the base. */
export const mergesCommitKey = "mergesCommit";

/** The profile that a task had at its first claim, or else the one that its labels select. */
export function chooseProfile(task: Task, names: string[]): { name: string } | { refusal: string } {
  const job = readJob(task);
  const fixed = job?.phase === "done" ? undefined : job?.profile;
  if (fixed) {
    const refusal = `It was started with the profile ${fixed}, which this worker does not have`;
    return names.includes(fixed) ? { name: fixed } : { refusal };
  }
  // An agent must not be able to pick a weaker check or wider permissions for the tasks that it adds.
  const labels = task.labels.filter(
    (label) => !task.runLabels?.includes(label) && names.includes(label),
  );
  if (fixed === "" || labels.length < 2) return { name: fixed ?? labels[0] ?? "" };
  return { refusal: `Its labels select more than one profile: ${labels.join(", ")}` };
}

export interface Admission extends Pick<Job, "place" | "profile" | "nonce"> {
  isAgent: boolean;
  /** A person lifted the task's hold, and so has dealt with any limit too. */
  isUnheld: boolean;
}

/** Says why not, if the task's work is somewhere that this worker cannot use. */
export function admit(
  task: Task,
  { place, profile, nonce, isAgent, isUnheld }: Admission,
): ActiveJob | { refusal: string } {
  const stored = readJob(task);
  if (task.job && !stored)
    return {
      refusal: "Its job was stored by a newer version of tasks, or is damaged. It is left as it is",
    };
  const updated = task.metadata?.[updatesBranchKey];
  if (updated !== undefined && (updated !== place.branch || !isAgent))
    return { refusal: `It needs a worker with an agent, on the branch ${updated}` };
  const fresh: ActiveJob = {
    ...{
      phase: "workspace",
      start: "keep",
      promptData: {},
      attempt: 1,
      counters: {},
      place,
      profile,
      nonce,
    },
    usage: stored?.usage,
    overview: stored?.overview,
    endedAttempts: stored?.endedAttempts ?? [],
    earlierResult: task.result && hashText(task.result),
    updatesBranch: updated === undefined ? undefined : true,
  };
  if (!stored) return fresh;
  if (stored.phase === "done") {
    if (stored.landing && task.subtasks.length > 0 && task.branch === undefined)
      return { ...fresh, earlierSubtasks: task.subtasks };
    // A task that was completed by force and then reopened goes on from the work that did not land.
    const resumes =
      !stored.hasLanded && isAgent && place.branch !== undefined && hasChange(stored.work);
    return resumes
      ? { ...fresh, work: stored.work, promptData: { feedback: { kind: "interrupted" } } }
      : fresh;
  }

  const was = stored.place;
  const hasWork = hasChange(stored.work) || hasUnsavedWork(stored);
  if (place.branch === undefined && was.branch !== undefined && (hasWork || stored.approval))
    return {
      refusal: `Its work is in a workspace for ${was.branch}. Run the worker with --worktree`,
    };
  if (was.remote !== undefined && place.remote === undefined && hasWork)
    return { refusal: `Its work is for a remote. Run the worker with --remote ${was.remote}` };
  const isSameFolder = isThisMachine(was.machine ?? "") && was.repository === place.repository;
  if (was.branch === place.branch && (place.branch !== undefined || isSameFolder))
    return {
      ...stored,
      place,
      profile: profile ?? stored.profile,
      notBefore: isUnheld ? undefined : stored.notBefore,
    };
  // Elsewhere the session and the workspace are of no use, but saved commits are.
  const { attempt, work, approval, review, earlierResult, earlierSubtasks, resultSoFar } = stored;
  return {
    ...fresh,
    attempt,
    work,
    earlierResult,
    earlierSubtasks,
    resultSoFar,
    approval: approval && {},
    review: review && {},
  };
}
