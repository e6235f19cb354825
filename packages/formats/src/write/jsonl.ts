import type { Backup } from "@tasks/core";
import { backupFormat } from "../read/backup.js";

/** The header counts the records, so that a copy that was cut short is noticed. */
export function* jsonlLines({ highestId, tasks, history }: Backup): Generator<string> {
  yield JSON.stringify({
    ...backupFormat,
    highestId,
    tasks: tasks.length,
    history: history.length,
  });
  for (const task of tasks) yield JSON.stringify({ task });
  for (const entry of history) yield JSON.stringify({ history: entry });
}
