import type { Task } from "@tasks/core";
import { type Phase, readJob } from "../job/job.js";

const phrases: Record<Phase, string | undefined> = {
  workspace: "setting up",
  prepare: "preparing",
  execute: "running",
  commit: "saving its work",
  review: "being reviewed",
  queued: "queued to merge",
  check: "being checked",
  done: undefined,
};

/** A short phrase for what a worker is doing with a task, if one holds it. */
export function describePhase(task: Task): string | undefined {
  const job = task.stage === "in_progress" ? readJob(task) : undefined;
  if (!job) return undefined;
  return (job.notBefore ?? 0) > Date.now() ? "paused" : phrases[job.phase];
}
