import type { Task } from "@tasks/core";

// An entry of its own, with no imports, so that a list of tasks can show phases without loading the worker.

const phrases = new Map([
  ["workspace", "setting up"],
  ["prepare", "preparing"],
  ["execute", "running"],
  ["commit", "saving its work"],
  ["guard", "being checked"],
  ["review", "being reviewed"],
  ["final_review", "in its final review"],
  ["queued", "queued to merge"],
  ["check", "being checked"],
]);

/** A short phrase for what a worker is doing with a task, if one holds it. */
export function describePhase({ stage, job }: Task): string | undefined {
  if (stage !== "in_progress" || !job) return undefined;
  return "notBefore" in job && Number(job.notBefore) > Date.now()
    ? "paused"
    : phrases.get(job.phase);
}
