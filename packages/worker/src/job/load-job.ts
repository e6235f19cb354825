import { hostname } from "node:os";
import type { Task } from "@tasks/core";
import type { WorkerContext } from "../context.js";
import { getProfile, type Profile, type WorkOptions } from "../options.js";
import { type Job, readJob } from "./job.js";
import { newJob } from "./reducer.js";
import { hashText } from "./updates.js";

/** The profile that a task had at its first claim, or else the one that its labels select. */
export function chooseProfile(
  task: Task,
  options: WorkOptions,
): { name: string; profile: Profile } | { refusal: string } {
  const job = readJob(task);
  // An agent must not be able to pick a weaker check or wider permissions for the tasks that it adds.
  const labels = task.labels.filter(
    (label) => !task.runLabels?.includes(label) && getProfile(options, label),
  );
  const fixed = job?.phase === "done" ? undefined : job?.profile;
  if (fixed === undefined && labels.length > 1) {
    return { refusal: `Its labels select more than one profile: ${labels.join(", ")}` };
  }
  const name = fixed ?? labels[0] ?? "";
  const profile = getProfile(options, name);
  return profile
    ? { name, profile }
    : { refusal: `It was started with the profile ${name}, which this worker does not have` };
}

/** The job to go on from. Says why not, if the task's work is somewhere that this worker cannot use. */
export function loadJob(
  task: Task,
  profile: string,
  { isolation, root, options }: WorkerContext,
): Job | { refusal: string } {
  const stored = readJob(task);
  const place = {
    repository: root,
    machine: hostname(),
    branch: isolation?.branch.name,
    remote: options.remote,
  };
  const fresh = {
    ...newJob,
    ...place,
    profile,
    usage: stored?.usage,
    earlierResult: task.result && hashText(task.result),
  };
  if (!stored || stored.phase === "done") return fresh;

  const hasWork =
    stored.head !== stored.base || stored.run !== undefined || stored.phase === "commit";
  if (!isolation && stored.branch !== undefined && (hasWork || stored.needsApproval)) {
    return {
      refusal: `Its work is in a workspace for ${stored.branch}. Run the worker with --worktree`,
    };
  }
  if (stored.remote !== undefined && options.remote === undefined && hasWork)
    return { refusal: `Its work is for a remote. Run the worker with --remote ${stored.remote}` };
  const isSameMachine = stored.machine === place.machine;
  if (
    stored.branch === place.branch &&
    (isolation || (isSameMachine && stored.repository === root))
  ) {
    // A person who lifts a hold has dealt with the limit too.
    const notBefore = options.unhold?.some((id) => String(id) === task.id)
      ? undefined
      : stored.notBefore;
    return { ...stored, ...place, profile, notBefore };
  }
  // Elsewhere the session and the workspace are of no use, but saved commits are.
  const { attempt, base, head, needsApproval, needsReviewer, earlierResult } = stored;
  return { ...fresh, attempt, base, head, needsApproval, needsReviewer, earlierResult };
}
