import { TaskError } from "../errors.js";
import { type Backup, parseBackup } from "../model/backup.js";
import type { TaskId } from "../model/ids.js";
import type { ImportOptions } from "../model/inputs.js";
import { assertListFits } from "../model/limits.js";
import { addBackupTask } from "./backup.js";
import type { Draft } from "./draft.js";
import type { ImportReport } from "./import.js";
import type { Session } from "./session.js";

/**
 * Restores a backup that is too large for one commit. It reads the parts twice: first to check them
 * all, and then to commit them one by one.
 */
export async function loadBackupParts(
  session: Session,
  readParts: () => AsyncIterable<Backup>,
  { dryRun, onProgress }: ImportOptions,
): Promise<ImportReport> {
  await session.read(assertNeverUsed);
  const { total, highestId } = await checkParts(readParts());
  const report = { created: total, skipped: 0, warnings: [] };
  if (dryRun) return report;

  // Reserves the ids, so that a task created meanwhile cannot take one of them.
  await session.change("list", async (draft) => {
    await assertNeverUsed(draft);
    draft.highestId = highestId;
  });
  let done = 0;
  try {
    for await (const part of readParts()) {
      const { tasks, history } = parseBackup(part);
      await session.change("list", async (draft) => {
        // A store learns the list's current state from a read, and commits against that.
        await draft.reader.extent();
        for (const task of tasks) addBackupTask(draft, task);
        for (const entry of history) draft.history.push(entry);
      });
      done += tasks.length;
      onProgress?.(done, total);
    }
  } catch (cause) {
    const outcome = `The restore stopped after ${done} of ${total} tasks. Repeat it into a new list.`;
    throw new TaskError("storage_failed", `${(cause as Error).message} ${outcome}`, { cause });
  }
  return report;
}

async function checkParts(
  parts: AsyncIterable<Backup>,
): Promise<{ total: number; highestId: number }> {
  const ids = new Set<TaskId>();
  let highestId = 0;
  let working = 0;
  for await (const part of parts) {
    const backup = parseBackup(part);
    highestId = Math.max(highestId, backup.highestId);
    for (const { id, archived } of backup.tasks) {
      if (ids.has(id)) throw new TaskError("invalid_input", `The backup has task #${id} twice.`);
      ids.add(id);
      highestId = Math.max(highestId, Number(id));
      if (!archived) assertListFits(++working);
    }
  }
  return { total: ids.size, highestId };
}

async function assertNeverUsed(draft: Draft): Promise<void> {
  if ((await draft.reader.extent()).highestId === 0) return;
  throw new TaskError(
    "limit_exceeded",
    "A backup this large can only be restored into a new list.",
  );
}
