import type { TaskId, TaskList } from "@tasks/core";
import { readCurrentDigest } from "@tasks/runtime";
import { openRuntime } from "./runtime.js";

/** The runs that worked on these tasks. Call it before the purge, which erases the record of them. */
export async function findTaskRuns(list: TaskList, ids: TaskId[]): Promise<string[]> {
  const runs: string[] = [];
  for (const taskId of ids) {
    const { entries } = await list.history({ taskId });
    for (const { changes } of entries) if (changes?.run) runs.push(String(changes.run.to));
  }
  return runs;
}

/** Stops and removes the purged tasks' runs and every dream, with their children, and the digest. */
export async function purgeRuns(list: TaskList, taskRuns: string[]): Promise<void> {
  const runtime = openRuntime(list.settings);
  const runs = await runtime.list({ all: true });
  const ids = new Set(
    runs.filter(({ id, type }) => type === "dream" || taskRuns.includes(id)).map(({ id }) => id),
  );
  for (const parent of ids) for (const run of runs) if (run.parentId === parent) ids.add(run.id);
  // A run may end by itself before the stop reaches it.
  await Promise.allSettled(
    runs.filter(({ id, endTime }) => ids.has(id) && !endTime).map(({ id }) => runtime.stopTask(id)),
  );
  if (ids.size > 0) await runtime.clean({ ids: [...ids] });
  await readCurrentDigest(list.settings.runsFolder, list);
}
