import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import path from "node:path";
import type { TaskId } from "@tasks/core";
import { type OldWorktree, saveOldWorktree } from "@tasks/git";
import { livenessOf } from "@tasks/process";
import type { ActiveJob } from "../job/job.js";
import { enter } from "../job/next-phase.js";
import type { WorkerContext } from "./context.js";

// Version 0.1.0 gave each attempt a git worktree, and kept its progress in a file beside it.

interface OldRecord extends OldWorktree {
  file: string;
  worker: string;
  integration: string;
  taskId: TaskId;
  /** Set if the executor had finished. */
  result?: string;
}

type Shared = WorkerContext["shared"];

/** Saves the old worktrees of tasks that nobody will go on with. */
export async function sweepOldWorktrees(shared: Shared): Promise<void> {
  for (const record of listRecords(shared)) {
    const task = await shared.list.get(record.taskId);
    if (!task || task.status === "completed" || task.archived) await save(shared, record);
  }
}

/** The job that goes on from the task's old worktree, if it has one. */
export async function adoptOldWorktree(
  shared: Shared,
  id: TaskId,
  job: ActiveJob,
): Promise<ActiveJob> {
  const record = listRecords(shared).find(({ taskId }) => taskId === id);
  if (!record) return job;
  const { base, result } = record;
  const adopted = { ...job, work: { base, head: await save(shared, record) } };
  if (result !== undefined) return enter(adopted, { phase: "queued", result });
  return enter(adopted, {
    phase: "workspace",
    start: "keep",
    promptData: { feedback: { kind: "interrupted" } },
  });
}

/** What dead workers of that version left for this branch. */
function listRecords({ runtime, isolation }: Shared): OldRecord[] {
  const folder = path.join(runtime.dir, "worktrees");
  return (isolation && existsSync(folder) ? readdirSync(folder) : [])
    .filter((name) => /^task-.*\.json$/.test(name))
    .map((name) => path.join(folder, name))
    .map((file): OldRecord => ({ ...JSON.parse(readFileSync(file, "utf8")), file }))
    .filter(
      ({ integration, worker }) =>
        integration === isolation?.branch.name && livenessOf(worker) === "dead",
    );
}

async function save({ isolation, warn }: Shared, record: OldRecord): Promise<string> {
  const { repository, kept } = (isolation as NonNullable<Shared["isolation"]>).branch;
  const { head, isLeftInPlace } = await saveOldWorktree(repository, record, (commit) =>
    kept.keep(record.taskId, commit),
  );
  if (isLeftInPlace)
    warn(`The worktree ${record.path} is left in place, since it may hold work in a submodule.`);
  rmSync(record.file, { force: true });
  return head;
}
