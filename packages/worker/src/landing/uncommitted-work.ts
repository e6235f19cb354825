import type { Task } from "@tasks/core";
import { diffTrees, findCheckoutChanges, formatPaths, type Repository } from "@tasks/git";
import type { Uncommitted } from "../job/job.js";
import { readJob } from "../job/stored-job.js";
import { hashText } from "../job/unseen.js";

// A task that worked in the checkout has left its work there, and a workspace gets only commits.

const maxRecordedFiles = 50;

/** What the task leaves in the checkout. It is recorded because a later edit changes the files' times. */
export async function findUncommitted(
  repository: Repository,
  task: Task,
): Promise<Uncommitted | undefined> {
  const { files } = await findCheckoutChanges(repository, getStart(task));
  const head = files.length > 0 && (await repository.resolve("HEAD"));
  return head ? { head, files: files.slice(0, maxRecordedFiles).map(hashText) } : undefined;
}

/** Names the first of the blockers whose work is still only in the checkout. */
export async function describeUncommitted(
  repository: Repository,
  blockers: Task[],
): Promise<string | undefined> {
  for (const task of blockers) {
    const job = readJob(task);
    if (!job || job.place.branch || job.place.repository !== repository.root) continue;
    const recorded = job.phase === "done" ? job.uncommitted : undefined;
    const until = recorded ? Infinity : Date.parse(task.completedAt ?? "");
    let { files } = await findCheckoutChanges(repository, getStart(task), until);
    if (recorded) {
      const head = (await repository.resolve(recorded.head)) ?? "HEAD";
      const committed = new Set(
        (await diffTrees(repository, head, "HEAD")).map(({ path }) => path),
      );
      files = files.filter(
        (name) => recorded.files.includes(hashText(name)) && !committed.has(name),
      );
    }
    if (files.length === 0) continue;
    const ways = "Commit it, or start anyway with --ignore-missing-commits";
    return `The work of #${task.id} is not committed (${formatPaths(files, 5)}). ${ways}`;
  }
  return undefined;
}

function getStart({ attempts }: Task): number {
  return Date.parse(attempts?.[0]?.at ?? "");
}
