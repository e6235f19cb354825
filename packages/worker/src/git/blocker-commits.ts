import { hostname } from "node:os";
import type { TaskId, TaskList, TaskWithContext } from "@tasks/core";
import { type Repository, splitOutput } from "@tasks/runtime/git";
import { readJob } from "../job/job.js";
import { formatTitle } from "./commit-messages.js";

/** The blockers whose commits are not in `tip`, and whose work the user has not taken either. */
export async function findMissingBlockers(
  list: TaskList,
  repository: Repository,
  tip: string,
  blockers: TaskWithContext["blockerResults"],
): Promise<TaskId[]> {
  const missing: TaskId[] = [];
  for (const { id } of blockers) {
    const blocker = await list.get(id);
    const job = blocker && readJob(blocker);
    if (!blocker || !job?.commit || job.unchanged) continue;
    const commit = await repository.resolve(job.commit);
    if (commit && (await repository.isAncestor(commit, tip))) continue;
    // A squash or a rebase gives the work new commits, whose messages still name the task.
    if (
      await repository.git([
        "log",
        "-1",
        "--format=%H",
        "-F",
        `--grep=${formatTitle(blocker)}`,
        tip,
        "--",
      ])
    )
      continue;
    if (commit && (await hasChanges(repository, tip, commit))) continue;
    // Where the work landed, the user has taken or dropped it if no branch holds it any more.
    const landedHere =
      job.machine === hostname() && job.repository === repository.root && !job.remote;
    const holders = commit
      ? await repository.git([
          "for-each-ref",
          `--contains=${commit}`,
          "--format=%(refname:lstrip=2)",
          "refs/heads",
        ])
      : "";
    if (landedHere && !splitOutput(holders).includes(job.branch ?? "")) continue;
    missing.push(id);
  }
  return missing;
}

async function hasChanges(repository: Repository, tip: string, commit: string): Promise<boolean> {
  const parent = await repository.resolve(`${commit}^`);
  if (!parent) return false;
  return (await repository.replay(tip, parent, commit)).tree === (await repository.getTree(tip));
}
