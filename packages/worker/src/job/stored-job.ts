import type { StoredJob, Task } from "@tasks/core";
import * as z from "zod/mini";
import { hasChange, hasUnsavedWork, type Job, jobSchema } from "./job.js";
import { migrateVersion1 } from "./migrate.js";

const version = 2;

/** The task's job. Undefined if it has none, or one that this version cannot read. */
export function readJob(task: Task): Job | undefined {
  const { job } = task;
  if (!job) return undefined;
  const current =
    job.version === undefined ? migrateVersion1(job, task) : job.version === version && job;
  return z.safeParse(jobSchema, current).data;
}

export function hasUnreadableJob(task: Task): boolean {
  return task.job !== undefined && readJob(task) === undefined;
}

/** The job with the fields that the list itself reads. */
export function toStoredJob(job: Job): StoredJob {
  const summary =
    job.phase === "done"
      ? { hasWork: false, commit: job.landing?.commit, unchanged: job.unchanged }
      : { hasWork: hasUnsavedWork(job) || hasChange(job.work) || "result" in job };
  // A file's name may hold a lone surrogate, which PostgreSQL's JSON refuses.
  const text = JSON.stringify({ ...job, ...summary, version, head: job.work?.head }, (_, value) =>
    typeof value === "string" ? value.toWellFormed() : value,
  );
  return JSON.parse(text);
}
