import { singleLine, type Task, type Usage } from "@tasks/core";
import { describePhase } from "@tasks/worker/phase";
import { formatNumber } from "../terminal/format.js";

/** The worker's current step on a task, such as `being checked (try 2)`. */
export function formatPhase(task: Task): string | undefined {
  const { job, status, stage } = task;
  if (!job || job.phase === "done" || status === "completed") return undefined;
  const phase = singleLine(job.phase);
  const name = stage === "in_progress" ? (describePhase(task) ?? phase) : `stopped at ${phase}`;
  return job.attempt > 1 ? `${name} (try ${job.attempt})` : name;
}

/** `12,400 tokens, $0.31`. Undefined when no agent has reported any. */
export function formatUsage(usage: Usage | undefined): string | undefined {
  const tokens = usage ? usage.inputTokens + usage.outputTokens : 0;
  if (!usage || !(tokens > 0)) return undefined;
  const cost = typeof usage.costUsd === "number" ? `, $${usage.costUsd.toFixed(2)}` : "";
  return `${formatNumber(tokens)} tokens${cost}`;
}

/** For a task's row: its phase while it runs, or what it landed, and then its usage. */
export function describeJob(task: Task): string[] {
  const { stage, commit, unchanged, usage } = task;
  return [
    stage === "in_progress" && formatPhase(task),
    unchanged ? "no file changed" : commit && singleLine(commit).slice(0, 7),
    formatUsage(usage),
  ].filter((fact): fact is string => Boolean(fact));
}
