import { isDeepStrictEqual } from "node:util";
import { activeMs, describeStatus, isFinal, type Runtime, type TaskState } from "@tasks/runtime";
import type { RunRow } from "../protocol.js";

function toRunRow(run: TaskState): RunRow {
  const progress = "progress" in run ? run.progress : undefined;
  const to = run.endTime ?? run.pausedAt;
  return {
    id: run.id,
    type: run.type,
    status: run.pausedAt === undefined ? run.status : "paused",
    outcome: describeStatus(run),
    description: run.description,
    command: "command" in run ? run.command : undefined,
    cwd: run.cwd,
    starter: run.starter,
    startTime: run.startTime,
    clock: { from: (to ?? 0) - activeMs(run, 0), to },
    hasEnded: isFinal(run.status),
    progress: progress && {
      tools: progress.toolUseCount,
      tokens: progress.tokenCount,
      activity: progress.summary ?? progress.recentActivities.at(-1)?.description,
    },
  };
}

export type RunReader = () => Promise<{ items: RunRow[]; warnings: string[] }>;

/** Returns a function that reads every run. An unchanged run is the same object as last time. */
export function createRunReader(runtime: Runtime): RunReader {
  let cache = new Map<string, RunRow>();

  async function readRow(id: string): Promise<RunRow | undefined> {
    const cached = cache.get(id);
    // The record of a run that has ended never changes.
    if (cached?.hasEnded) return cached;
    const run = await runtime.get(id);
    const row = run && toRunRow(run);
    return isDeepStrictEqual(row, cached) ? cached : row;
  }

  return async () => {
    const warnings: string[] = [];
    try {
      const rows = new Map<string, RunRow>();
      for (const id of runtime.ids()) {
        const row = await readRow(id);
        if (row) rows.set(id, row);
      }
      cache = rows;
    } catch (error) {
      warnings.push(`Cannot read the runs: ${(error as Error).message}`);
    }
    return { items: [...cache.values()], warnings };
  };
}
