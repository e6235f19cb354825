import { accessSync, constants, renameSync } from "node:fs";
import { TaskError } from "../errors.js";
import type { TaskId } from "../model/ids.js";
import { type Entry, isReadable, type StoredTask } from "../model/task.js";
import type { Commit } from "../store/contract.js";
import { yieldPeriodically } from "../time.js";
import { carryOut, type Write } from "./carrying-out.js";
import { codeOf, makeFolder, syncFolder } from "./disk.js";
import { raiseHighWaterMark } from "./high-water-mark.js";
import { appendHistory, historyLines, historySize, scanHistory, textOf } from "./history-file.js";
import { applyPatch, encodeIntent, type Intent, type Patch, patchOf } from "./intent.js";
import type { Layout } from "./layout.js";
import type { Locks } from "./locks/locks.js";
import { prepareMailboxes } from "./mailbox.js";
import { discardStaged, stage, stageOne } from "./staging.js";
import {
  archivedAfter,
  isMove,
  isPlainArchiving,
  type TaskChange,
  touchesArchive,
} from "./task-change.js";
import { encodeTask } from "./task-decoding.js";
import { entryOf, readTaskFile } from "./task-files.js";

/** Makes a change durable. */
export function writeCommit(write: Write, commit: Commit): Promise<void> {
  const [first, second] = write.changes;
  const isOneFile =
    first?.after && !second && !isMove(first) && !commit.highestId && commit.messages.length === 0;
  return tidyingUp(write, isOneFile ? writeOne(write, commit) : writeSeveral(write, commit));
}

async function tidyingUp({ layout, locks }: Write, writing: Promise<void>): Promise<void> {
  try {
    await writing;
  } catch (error) {
    discardStaged(layout, locks.token);
    // A file that was staged and is gone was removed by whoever took the lock over.
    if (codeOf(error) === "ENOENT") locks.assertHeld();
    throw error;
  }
}

async function writeOne(write: Write, commit: Commit): Promise<void> {
  const { layout, locks } = write;
  const { id, before, after } = write.changes[0] as TaskChange & { after: StoredTask };
  const staged = stageOne(layout, locks.token, encodeTask(after, archivedAfter(layout, [])));
  if (!before) raiseHighWaterMark(layout, Number(id), false);
  locks.assertHeld();
  renameSync(staged, layout.task(id, after.archived));
  try {
    appendHistory(layout.history, historyLines(commit.history, [id]));
  } catch {
    // The change is made, and failing now would invite the caller to make it twice.
  }
  flushCommit(after.archived ? layout.archive : layout.folder);
  write.onProgress?.(1, 1);
}

async function writeSeveral(write: Write, commit: Commit): Promise<void> {
  const { layout, locks, changes } = write;
  const ids = changes.map(({ id }) => id);
  const intent = {
    patches: new Map(changes.map((change) => [change.id, patchOf(change)])),
    purges: commit.purges,
    resultPurges: commit.resultPurges,
    messages: commit.messages,
    historyLines: historyLines(commit.history, ids),
    historyOffset: historySize(layout.history),
  };
  prepareMailboxes(layout, commit.messages);
  const { staged, stagedIntent } = await stageChanges(write, () => encodeIntent(intent));
  locks.assertHeld();
  // First, so that Claude Code cannot give out these ids should we die with the intent unfinished.
  const highest = ids.reduce((most, id) => Math.max(most, Number(id)), commit.highestId ?? 0);
  const losesFile = changes.some((change) => !change.after || isMove(change));
  raiseHighWaterMark(layout, highest, losesFile || commit.highestId !== undefined);
  renameSync(stagedIntent as string, layout.intent);
  flushCommit(layout.folder);
  // The change is made. Should this fail, readers lay the intent over the files, and the next
  // writer finishes it.
  await tidyingUp(write, carryOut(write, staged, intent)).catch(() => {});
}

/** Finishes another writer's intent, on the files as they now are. */
export async function finishIntent(layout: Layout, locks: Locks, intent: Intent): Promise<void> {
  const changes: TaskChange[] = [];
  for (const [at, patch] of [...intent.patches.values()].entries()) {
    await yieldPeriodically(at);
    locks.progress.report("read", at, intent.patches.size);
    const read = (): Entry | undefined => entryOf(layout, patch.id, readTaskFile(layout, patch.id));
    let found = read();
    // Another program may be in the middle of writing it.
    const isInDoubt = found && !isReadable(found) && !locks.keepsOthersFrom(patch.id);
    if (isInDoubt) found = await locks.briefly(patch.id, read);
    const change = changeLeftBy(patch, found);
    if (change) changes.push(change);
  }
  const appended = new Set<string>();
  scanHistory(layout.history, intent.historyOffset, (_, line) => appended.add(textOf(line)));
  const missing = intent.historyLines.filter((line) => !appended.has(line));
  const lines = [...missing, ...historyLines([], [...intent.patches.keys()])];

  const write = { layout, locks, changes, isInherited: true };
  const finishing = stageChanges(write).then(({ staged }) =>
    carryOut(write, staged, { ...intent, historyLines: lines }),
  );
  return tidyingUp(write, finishing);
}

function changeLeftBy(patch: Patch, found: Entry | undefined): TaskChange | undefined {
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
    const message = `The change is written in ${folder}, but the disk failed to flush it (${codeOf(cause)}).`;
    throw new TaskError("storage_failed", message, { cause });
  }
}

async function stageChanges(
  { layout, locks, changes, onProgress }: Write,
  intentText?: () => string,
): Promise<{ staged: Map<TaskId, string>; stagedIntent?: string }> {
  if (changes.some(({ after }) => after?.archived)) makeFolder(layout.archive);
  // An intent that cannot be carried out would stop every later writer.
  if (changes.some(touchesArchive)) accessSync(layout.archive, constants.W_OK);
  const isArchived = archivedAfter(layout, changes);

  const written = changes.flatMap((change) =>
    isPlainArchiving(change) ? [] : (change.after ?? []),
  );
  const texts = written.map((task: StoredTask) => (): string => encodeTask(task, isArchived));
  const files = await stage(layout, locks.token, texts.concat(intentText ?? []), (count) => {
    const done = Math.min(count, written.length);
    locks.progress.report("written", done, written.length);
    onProgress?.(done, written.length);
  });
  return {
    staged: new Map(written.map(({ id }, at) => [id, files[at] as string])),
    stagedIntent: files[written.length],
  };
}
