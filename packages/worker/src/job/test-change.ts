import type { Task, TaskId } from "@tasks/core";
import { getTestChange, type StoredTestChange } from "./job.js";
import { readJob } from "./stored-job.js";

/** A task's change to the files that judge it: tests, their settings, and what the check runs. */
export interface TestChange {
  id: TaskId;
  subject: string;
  /** The first 50 of `fileCount`, deletions first. */
  files: { path: string; change: "modified" | "deleted" | "added" }[];
  fileCount: number;
  /** How the check ends on the task's work with those files put back. `not_run`: there was no check. */
  earlierTests: "passed" | "failed" | "not_run";
  approvedBy?: "reviewer" | "person";
  /** For people: those two facts, and what the reviewer or the agent said. */
  reason: string;
}

const outcomes: Record<StoredTestChange["earlierTests"], string> = {
  passed: "The earlier tests still pass.",
  failed: "The earlier tests fail.",
  not_run: "There was no check to run.",
};

/** The test changes in the latest work of these tasks. It runs no git command. */
export function listTestChanges(tasks: Task[]): TestChange[] {
  return tasks.flatMap((task) => {
    const job = readJob(task);
    const found = job && getTestChange(job);
    if (!found) return [];
    const { files, fileCount, earlierTests, approvedBy, explanation } = found;
    const sentences = [
      outcomes[earlierTests],
      approvedBy && `A ${approvedBy} approved the work.`,
      !approvedBy && earlierTests === "failed" && "Nobody has approved the change.",
      explanation && `The ${approvedBy === "reviewer" ? "reviewer" : "agent"} said: ${explanation}`,
    ];
    const reason = sentences.filter(Boolean).join(" ");
    return {
      id: task.id,
      subject: task.subject,
      files,
      fileCount,
      earlierTests,
      approvedBy,
      reason,
    };
  });
}

/** Such as `deleted a.test.js, modified package.json and 3 more`. */
export function formatTestFiles(
  { files, fileCount }: Pick<TestChange, "files" | "fileCount">,
  max = 10,
): string {
  const named = files.slice(0, max).map(({ path, change }) => `${change} ${path}`);
  return (
    named.join(", ") + (fileCount > named.length ? ` and ${fileCount - named.length} more` : "")
  );
}
