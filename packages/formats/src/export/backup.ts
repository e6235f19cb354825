import type { Backup } from "@tasks/core";
import { backupFormat } from "../import/readers/backup.js";

/** The header counts the records, so that an import can detect a truncated copy. */
export function* formatBackup({ highestId, tasks, history }: Backup): Generator<string> {
  yield JSON.stringify({
    ...backupFormat,
    highestId,
    tasks: tasks.length,
    history: history.length,
  });
  for (const task of tasks) yield JSON.stringify({ task });
  for (const entry of history) yield JSON.stringify({ history: entry });
}
