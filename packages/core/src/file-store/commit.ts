import { accessSync, constants, renameSync } from "node:fs";
import { TaskError } from "../errors.js";
import type { TaskId } from "../model/ids.js";
import { type Entry, isReadable, type StoredTask } from "../model/task.js";
import type { Commit } from "../store/contract.js";
import { yieldPeriodically } from "../time.js";
import { applyJournal, type Write } from "./apply-journal.js";
import { getErrorCode, makeFolder, syncFolder } from "./disk.js";
import { raiseHighWaterMark } from "./high-water-mark.js";
import {
  appendHistory,
  getHistorySize,
  getLineText,
  scanHistory,
  toHistoryLines,
} from "./history-file.js";
import { applyPatch, encodeJournal, type JournalEntry, type Patch, toPatch } from "./journal.js";
import type { Layout } from "./layout.js";
import type { Locks } from "./locks/locks.js";
import { prepareMailboxes } from "./mailbox.js";
import { discardStaged, stage, stageOne } from "./staging.js";
import {
  isMove,
  isPlainArchiving,
  predictArchived,
  type TaskChange,
  touchesArchive,
} from "./task-change.js";
import { readTaskFile, toEntry } from "./task-files.js";
import { encodeTask } from "./task-format.js";

/** Makes a change durable. */
export function writeCommit(write: Write, commit: Commit): Promise<void> {
  const [first, second] = write.changes;
  const isOneFile =
    first?.after && !second && !isMove(first) && !commit.highestId && commit.messages.length === 0;
  return cleanUpOnFailure(write, isOneFile ? writeOne(write, commit) : writeSeveral(write, commit));
}

async function cleanUpOnFailure({ layout, locks }: Write, writing: Promise<void>): Promise<void> {
  try {
    await writing;
  } catch (error) {
    discardStaged(layout, locks.token);
    // If a staged file is missing, another process has broken our lock and removed it.
    if (getErrorCode(error) === "ENOENT") locks.assertHeld();
    throw error;
  }
}

async function writeOne(write: Write, commit: Commit): Promise<void> {
  const { layout, locks } = write;
  const { id, before, after } = write.changes[0] as TaskChange & { after: StoredTask };
  const staged = stageOne(layout, locks.token, encodeTask(after, predictArchived(layout, [])));
  if (!before) raiseHighWaterMark(layout, Number(id), false);
  locks.assertHeld();
  renameSync(staged, layout.task(id, after.archived));
  try {
    appendHistory(layout.history, toHistoryLines(commit.history, [id]));
  } catch {
    // The change is committed. An error now would lead the caller to make it twice.
  }
  flushCommit(after.archived ? layout.archive : layout.folder);
  write.onProgress?.(1, 1);
}

async function writeSeveral(write: Write, commit: Commit): Promise<void> {
  const { layout, locks, changes } = write;
  const ids = changes.map(({ id }) => id);
  const journal = {
    patches: new Map(changes.map((change) => [change.id, toPatch(change)])),
    purges: commit.purges,
    resultPurges: commit.resultPurges,
    messages: commit.messages,
    historyLines: toHistoryLines(commit.history, ids),
    historyOffset: getHistorySize(layout.history),
  };
  prepareMailboxes(layout, commit.messages);
  const { staged, stagedJournal } = await stageChanges(write, () => encodeJournal(journal));
  locks.assertHeld();
  // Raised first, so that Claude Code cannot reuse these ids if we die before applying the journal.
  const highest = ids.reduce((max, id) => Math.max(max, Number(id)), commit.highestId ?? 0);
  const losesFile = changes.some((change) => !change.after || isMove(change));
  raiseHighWaterMark(layout, highest, losesFile || commit.highestId !== undefined);
  renameSync(stagedJournal as string, layout.journal);
  flushCommit(layout.folder);
  // The change is committed. If this fails, readers apply the journal in memory, and the next
  // writer finishes it.
  await cleanUpOnFailure(write, applyJournal(write, staged, journal)).catch(() => {});
}

/** Applies another writer's journal entry to the files as they are now. */
export async function finishJournal(
  layout: Layout,
  locks: Locks,
  journal: JournalEntry,
): Promise<void> {
  const changes: TaskChange[] = [];
  for (const [at, patch] of [...journal.patches.values()].entries()) {
    await yieldPeriodically(at);
    locks.progress.report("read", at, journal.patches.size);
    const read = (): Entry | undefined => toEntry(layout, patch.id, readTaskFile(layout, patch.id));
    let found = read();
    // Another program may be in the middle of writing it.
    const isInDoubt = found && !isReadable(found) && !locks.hasDirectory(patch.id);
    if (isInDoubt) found = await locks.withTaskLock(patch.id, read);
    const change = getRemainingChange(patch, found);
    if (change) changes.push(change);
  }
  const appended = new Set<string>();
  scanHistory(layout.history, journal.historyOffset, (_, line) => appended.add(getLineText(line)));
  const missing = journal.historyLines.filter((line) => !appended.has(line));
  const lines = [...missing, ...toHistoryLines([], [...journal.patches.keys()])];

  const write = { layout, locks, changes, isRecovery: true };
  const finishing = stageChanges(write).then(({ staged }) =>
    applyJournal(write, staged, { ...journal, historyLines: lines }),
  );
  return cleanUpOnFailure(write, finishing);
}

function getRemainingChange(patch: Patch, found: Entry | undefined): TaskChange | undefined {
  const { id } = patch;
  const after = applyPatch(patch, found);
  if (after && !isReadable(after)) return undefined;
  if (!isReadable(found)) return { id, after };
  // A restore may have been cut off between writing the new file and removing the archived one.
  const isRestore = "from" in patch && patch.from.archived && !patch.to.archived;
  return { id, before: isRestore ? { ...found, archived: true } : found, after };
}

function flushCommit(folder: string): void {
  try {
    syncFolder(folder);
  } catch (cause) {
    const message = `The change is written in ${folder}, but the disk failed to flush it (${getErrorCode(cause)}).`;
    throw new TaskError("storage_failed", message, { cause });
  }
}

async function stageChanges(
  { layout, locks, changes, onProgress }: Write,
  journalText?: () => string,
): Promise<{ staged: Map<TaskId, string>; stagedJournal?: string }> {
  if (changes.some(({ after }) => after?.archived)) makeFolder(layout.archive);
  // A journal entry that cannot be applied would block every later writer.
  if (changes.some(touchesArchive)) accessSync(layout.archive, constants.W_OK);
  const isArchived = predictArchived(layout, changes);

  const written = changes.flatMap((change) =>
    isPlainArchiving(change) ? [] : (change.after ?? []),
  );
  const texts = written.map((task: StoredTask) => (): string => encodeTask(task, isArchived));
  const files = await stage(layout, locks.token, texts.concat(journalText ?? []), (count) => {
    const done = Math.min(count, written.length);
    locks.progress.report("written", done, written.length);
    onProgress?.(done, written.length);
  });
  return {
    staged: new Map(written.map(({ id }, at) => [id, files[at] as string])),
    stagedJournal: files[written.length],
  };
}
