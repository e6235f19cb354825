import type { TaskList } from "@tasks/core";
import { listWorkers, type WorkerStatus } from "@tasks/worker";
import type { WorkerRow } from "../protocol.js";

/** The workers that are running, and those that no later worker has taken over from. Newest first. */
export function readWorkerRows(list: TaskList): WorkerRow[] {
  const rows = listWorkers(list).map(toWorkerRow);
  const latestStart = rows[0]?.startedAt ?? 0;
  return rows.filter(
    ({ hasEnded, startedAt, endedAt = startedAt }) => !hasEnded || endedAt >= latestStart,
  );
}

function toWorkerRow(worker: WorkerStatus): WorkerRow {
  const { name, state, startedAt, endedAt, pausedUntil, stopped } = worker;
  const { usage, budgetUsd, maxTokens, repository, branch, commandLine } = worker;
  const hasEnded = state === "finished" || state === "died";
  return {
    ...{ name, state, hasEnded, startedAt, endedAt, pausedUntil, stopped },
    ...{ usage, budgetUsd, maxTokens, repository, branch, commandLine },
  };
}
