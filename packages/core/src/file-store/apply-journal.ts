import { renameSync } from "node:fs";
import type { TaskId } from "../model/ids.js";
import { isReadable } from "../model/task.js";
import { findChangedFields } from "../model/values.js";
import type { ChangeOptions } from "../store/contract.js";
import { yieldPeriodically } from "../time.js";
import { removeFile, syncFolder } from "./disk.js";
import { appendHistory, purgeHistory } from "./history-file.js";
import { applyPatch, type JournalEntry, toPatch } from "./journal.js";
import type { Layout } from "./layout.js";
import { statDirectory } from "./locks/directories.js";
import type { Locks } from "./locks/locks.js";
import { purgeMessages, storeMessages } from "./mailbox.js";
import { retryWhileLocked } from "./retry.js";
import { stageOne } from "./staging.js";
import { isMove, predictArchived, type TaskChange, touchesArchive } from "./task-change.js";
import { readTaskFile, toEntry } from "./task-files.js";
import { encodeTask } from "./task-format.js";

/** Changes to write. The locks cover every task in them, and the list too if there are several. */
export interface Write extends Pick<ChangeOptions, "onProgress"> {
  layout: Layout;
  locks: Locks;
  changes: TaskChange[];
  /**
   * Set when finishing a dead writer's change. Locks are then not waited for, because the caller
   * may not need the locked task.
   */
  isRecovery?: boolean;
}

/** Moves the files of a committed journal entry into place, and then removes the entry. */
export async function applyJournal(
  write: Write,
  staged: Map<TaskId, string>,
  journal: Omit<JournalEntry, "token" | "patches">,
): Promise<void> {
  const { layout, locks, changes } = write;
  const isArchived = predictArchived(layout, changes);
  for (const [at, change] of changes.entries()) {
    const { id, before, after } = change;
    const file = staged.get(id);
    await yieldPeriodically(at);
    locks.progress.report("moved into place", at, changes.length);
    if (before) locks.assertHeld(id);
    // A plain rename keeps whatever another program has written to the file, so it needs no lock.
    const isOnlyRenamed = after && !file && !statDirectory(layout.task(id));
    if (!before || locks.hasDirectory(id) || isOnlyRenamed) {
      moveIntoPlace(layout, change, file);
    } else {
      const put = (): Promise<void> =>
        locks.withTaskLock(id, () => mergeAndReplace(write, change, file, isArchived));
      await (write.isRecovery ? put() : retryWhileLocked(put));
    }
  }
  if (changes.some(touchesArchive)) syncFolder(layout.archive);
  syncFolder(layout.folder);
  // Before the journal is removed, so that a reader always finds the change in one of the two.
  appendHistory(layout.history, journal.historyLines);
  storeMessages(layout, journal.messages);
  if (journal.purges.length > 0) {
    purgeHistory(layout.history, journal);
    purgeMessages(layout, journal.purges);
    removeFile(layout.cache);
  }
  locks.assertHeld("list");
  // The next commit's fsync makes this durable. Until then, applying the entry again is harmless.
  removeFile(layout.journal);
}

function moveIntoPlace(layout: Layout, change: TaskChange, staged: string | undefined): void {
  const { id, before, after } = change;
  if (!after) {
    removeFile(layout.task(id, true));
    removeFile(layout.task(id));
    return;
  }
  renameSync(staged ?? layout.task(id), layout.task(id, after.archived));
  if (before && staged && isMove(change)) removeFile(layout.task(id, before.archived));
}

/** For a file that another program may have changed since it was read. That change is kept. */
function mergeAndReplace(
  { layout, locks }: Write,
  change: TaskChange,
  staged: string | undefined,
  isArchived: (id: TaskId) => boolean,
): void {
  const { id, before, after } = change;
  const found = toEntry(layout, id, readTaskFile(layout, id));
  const isAsRead = before && isReadable(found) && findChangedFields(before, found).length === 0;
  if (isAsRead || !after) {
    moveIntoPlace(layout, change, staged);
    return;
  }
  if (staged) removeFile(staged);
  const merged = applyPatch(toPatch(change), found);
  if (!isReadable(merged)) return;
  const restaged = stageOne(layout, locks.token, encodeTask(merged, isArchived));
  moveIntoPlace(layout, { id, before, after: merged }, restaged);
}
