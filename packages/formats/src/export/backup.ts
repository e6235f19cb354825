import type { TaskList } from "@tasks/core";
import { backupFormat } from "../import/readers/backup.js";
import { Spool } from "./spool.js";

/**
 * The header counts the records, so that an import can detect a truncated copy. The records are
 * spooled until then, which also keeps a slow reader of the output from holding up the list.
 */
export async function* formatBackup(list: TaskList): AsyncGenerator<string> {
  const spool = new Spool();
  const counts = { tasks: 0, history: 0 };
  try {
    const { highestId } = await list.dumpTo({
      reset() {
        spool.clear();
        counts.tasks = 0;
      },
      addTask(task) {
        spool.write(`${JSON.stringify({ task })}\n`);
        counts.tasks++;
      },
      addHistory(history) {
        spool.write(`${JSON.stringify({ history })}\n`);
        counts.history++;
      },
    });
    yield `${JSON.stringify({ ...backupFormat, highestId, ...counts })}\n`;
    yield* spool.read();
  } finally {
    spool.clear();
  }
}
