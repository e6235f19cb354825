import type { Task, TaskId } from "@tasks/core";
import { getPullState } from "../github/record.js";
import { readJob } from "../job/stored-job.js";
import type { PullState } from "../summary.js";

export interface PlanDescription {
  id: TaskId;
  /** Where its work lands: its own branch, unless a worker was given another. */
  branch: string;
  /** The remote that holds the branch, if a worker keeps it on one. */
  remote?: string;
  /** From the final review, or else the plan's subject. */
  title: string;
  /** From the final review. It is an agent's text, and never a command's output. */
  summary?: string;
  /** As it was last seen. */
  pullRequest?: PullState;
}

/** `tasks` are the plan's own, as `list.list({ plan })` gives them. It runs no git command. */
export function describePlan(plan: Task, tasks: Task[]): PlanDescription {
  const job = readJob(plan);
  const place = [...tasks.map(readJob), job].findLast((each) => each?.place.branch)?.place;
  return {
    id: plan.id,
    branch: place?.branch ?? plan.branch ?? "",
    remote: place?.remote,
    title: job?.overview?.title ?? plan.subject,
    summary: job?.overview?.summary,
    pullRequest: getPullState(plan),
  };
}
