import type { TaskList } from "@tasks/core";
import { listWorkers } from "@tasks/worker";
import type { WorkerRow } from "../protocol.js";

/** The running workers or, if there are none, the last one, so that the page shows how it ended. */
export function readWorkerRows(list: TaskList): WorkerRow[] {
  const rows = listWorkers(list).map(
    ({ name, state, pausedUntil, usage, budgetUsd, maxTokens, branch }): WorkerRow => {
      const hasEnded = state === "finished" || state === "died";
      return { name, state, hasEnded, pausedUntil, usage, budgetUsd, maxTokens, branch };
    },
  );
  const running = rows.filter(({ hasEnded }) => !hasEnded);
  return running.length > 0 ? running : rows.slice(0, 1);
}
