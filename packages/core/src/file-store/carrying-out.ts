import { renameSync } from "node:fs";
import type { TaskId } from "../model/ids.js";
import { isReadable } from "../model/task.js";
import { differingFields } from "../model/values.js";
import type { ChangeOptions } from "../store/contract.js";
import { yieldPeriodically } from "../time.js";
import { removeFile, syncFolder } from "./disk.js";
import { appendHistory, purgeHistory } from "./history-file.js";
import { applyPatch, type Intent, patchOf } from "./intent.js";
import type { Layout } from "./layout.js";
import { statDirectory } from "./locks/directories.js";
import type { Locks } from "./locks/locks.js";
import { purgeMessages, storeMessages } from "./mailbox.js";
import { withRetry } from "./retry.js";
import { stageOne } from "./staging.js";
import { archivedAfter, isMove, type TaskChange, touchesArchive } from "./task-change.js";
import { encodeTask } from "./task-decoding.js";
import { entryOf, readTaskFile } from "./task-files.js";

/** Changes to be made, under locks that cover every task in them, and the list if there are several. */
export interface Write extends Pick<ChangeOptions, "onProgress"> {
  layout: Layout;
  locks: Locks;
  changes: TaskChange[];
  /** The intent is a dead writer's, so a lock is not waited for: the caller may not need that task. */
  isInherited?: boolean;
}

/** Puts the files of a committed intent in place, and then removes it. */
export async function carryOut(
  write: Write,
  staged: Map<TaskId, string>,
  intent: Omit<Intent, "token" | "patches">,
): Promise<void> {
  const { layout, locks, changes } = write;
  const isArchived = archivedAfter(layout, changes);
  for (const [at, change] of changes.entries()) {
    const { id, before, after } = change;
    const file = staged.get(id);
    await yieldPeriodically(at);
    locks.progress.report("moved into place", at, changes.length);
    if (before) locks.assertHeld(id);
    // A file that is only renamed takes along whatever another program has written to it.
    const isOnlyRenamed = after && !file && !statDirectory(layout.task(id));
    if (!before || locks.keepsOthersFrom(id) || isOnlyRenamed) {
      putInPlace(layout, change, file);
    } else {
      const put = (): Promise<void> =>
        locks.briefly(id, () => catchUpAndPut(write, change, file, isArchived));
      await (write.isInherited ? put() : withRetry(put));
    }
  }
  if (changes.some(touchesArchive)) syncFolder(layout.archive);
  syncFolder(layout.folder);
  // Before the intent goes, so that a reader always finds the change in one or the other.
  appendHistory(layout.history, intent.historyLines);
  storeMessages(layout, intent.messages);
  if (intent.purges.length > 0) {
    purgeHistory(layout.history, intent);
    purgeMessages(layout, intent.purges);
    removeFile(layout.cache);
  }
  locks.assertHeld("list");
  // The next commit's sync of the folder makes this durable. Until then a repeat is harmless.
  removeFile(layout.intent);
}

function putInPlace(layout: Layout, change: TaskChange, staged: string | undefined): void {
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
function catchUpAndPut(
  { layout, locks }: Write,
  change: TaskChange,
  staged: string | undefined,
  isArchived: (id: TaskId) => boolean,
): void {
  const { id, before, after } = change;
  const found = entryOf(layout, id, readTaskFile(layout, id));
  const isAsRead = before && isReadable(found) && differingFields(before, found).length === 0;
  if (isAsRead || !after) {
    putInPlace(layout, change, staged);
    return;
  }
  if (staged) removeFile(staged);
  const merged = applyPatch(patchOf(change), found);
  if (!isReadable(merged)) return;
  const restaged = stageOne(layout, locks.token, encodeTask(merged, isArchived));
  putInPlace(layout, { id, before, after: merged }, restaged);
}
