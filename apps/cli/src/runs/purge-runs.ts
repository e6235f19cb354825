import { readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import path from "node:path";
import type { TaskId, TaskList } from "@tasks/core";
import { readCurrentDigest, type TaskState } from "@tasks/runtime";
import { listWorkers, type WorkerStatus } from "@tasks/worker";
import { warn } from "../terminal/output.js";
import { openRuntime } from "./runtime.js";

/** Where the text of some tasks may have gone. */
export interface Exposure {
  ids: TaskId[];
  ownRuns: Set<string>;
  /** Runs of other tasks, whose prompts quote these. */
  quotingRuns: Set<string>;
  /** When the first of the tasks was created, in milliseconds since 1970. */
  since: number;
}

/** Call it before the purge, which erases the history that it reads. */
export async function findExposure(list: TaskList, ids: TaskId[]): Promise<Exposure> {
  const exposure: Exposure = { ids, ownRuns: new Set(), quotingRuns: new Set(), since: Infinity };
  const readers = new Set<TaskId>();
  // A prompt quotes the task's blockers and its parent, and a parent's result quotes its subtasks.
  const lineage = new Set(ids);
  for (const taskId of lineage) {
    const { entries } = await list.history({ taskId });
    const isPurged = ids.includes(taskId);
    for (const task of [await list.get(taskId), ...entries.map((entry) => entry.task)]) {
      if (!task) continue;
      if (task.parent !== undefined) lineage.add(task.parent);
      for (const id of [taskId, ...task.blocks, ...(isPurged ? task.subtasks : [])])
        readers.add(id);
    }
    if (!isPurged) continue;
    exposure.since = Math.min(exposure.since, entries[0] ? Date.parse(entries[0].at) : 0);
    readers.add(taskId);
  }
  for (const taskId of readers) {
    const runs = ids.includes(taskId) ? exposure.ownRuns : exposure.quotingRuns;
    for (const { changes } of (await list.history({ taskId })).entries)
      if (changes?.run) runs.add(String(changes.run.to));
  }
  return exposure;
}

/**
 * Removes the digest and every run that may hold the purged text. The tasks' own runs and dreams are
 * stopped first. Other runs that are still going are left alone, with a warning.
 */
export async function purgeRuns(list: TaskList, exposure: Exposure): Promise<void> {
  const runtime = openRuntime(list.settings);
  const runs = await runtime.list({ all: true });
  const own = selectWithChildren(
    runs,
    (run) => run.type === "dream" || exposure.ownRuns.has(run.id),
  );
  const others = selectWithChildren(
    runs,
    (run) => exposure.quotingRuns.has(run.id) || mayNameTasks(run, exposure),
  ).filter((run) => !own.includes(run));
  // A run may end by itself before the stop reaches it.
  await Promise.allSettled(own.filter((run) => !run.endTime).map(({ id }) => runtime.stopTask(id)));
  const ids = [...own, ...others].map(({ id }) => id);
  if (ids.length > 0) await runtime.clean({ ids });
  await readCurrentDigest(list.settings.runsFolder, list);
  clearWorkerMessages(list, exposure.since);

  const live = others.filter((run) => !run.endTime).map(({ id }) => id);
  if (live.length > 0) {
    warn(
      `These runs may quote the purged text, and are still going: ${live.join(", ")}. Run tasks clean when they have ended.`,
    );
  }
}

function selectWithChildren(runs: TaskState[], matches: (run: TaskState) => boolean): TaskState[] {
  const selected = new Set(runs.filter(matches));
  for (const { id } of selected) for (const run of runs) if (run.parentId === id) selected.add(run);
  return [...selected];
}

/** The history has no link to a planner, another task's agent, a shared check, a notify command or a detached worker. */
function mayNameTasks(
  { type, labels = {}, endTime = Infinity }: TaskState,
  { ids, since }: Exposure,
): boolean {
  if (labels.role === "planner") return true;
  if (endTime < since) return false;
  if (labels.role === "worker") return true;
  if (labels.tasks === undefined) return false;
  // A worker tells an agent of the tasks beside its own, and of its whole plan.
  if (type === "local_agent") return true;
  // A notify run has no worker. Its message can quote other tasks than the ones that it is about.
  return labels.worker === undefined || labels.tasks.split(" ").some((id) => ids.includes(id));
}

/** A worker's warnings and its reason for stopping can quote a task or a run's output. */
function clearWorkerMessages(list: TaskList, since: number): void {
  if (listWorkers(list).length === 0) return;
  const folder = path.join(list.settings.runsFolder, "workers");
  for (const name of readdirSync(folder).filter((each) => each.endsWith(".json"))) {
    const file = path.join(folder, name);
    const status: Partial<WorkerStatus> = JSON.parse(readFileSync(file, "utf8") || "{}");
    if (!status.name || (status.endedAt ?? Infinity) < since) continue;
    if (!status.stopped && status.warnings?.length === 0) continue;
    const stopped = status.stopped && {
      ...status.stopped,
      message: "A purge erased the reason.",
      output: undefined,
    };
    const draft = `${file}.${process.pid}`;
    writeFileSync(draft, JSON.stringify({ ...status, stopped, warnings: [] }), { mode: 0o600 });
    renameSync(draft, file);
  }
}
