import { accessSync, constants, existsSync, renameSync } from "node:fs";
import { TaskError } from "../errors.js";
import type { TaskId } from "../model/ids.js";
import { isReadable, type StoredTask } from "../model/task.js";
import type { ChangeOptions, Commit } from "../store/contract.js";
import { codeOf, makeFolder, removeFile, syncFolder } from "./disk.js";
import { raiseHighWaterMark } from "./high-water-mark.js";
import {
  appendHistory,
  historyLines,
  historySize,
  purgeHistory,
  scanHistory,
} from "./history-file.js";
import { applyPatch, encodeIntent, type Intent, patchOf, type TaskChange } from "./intent.js";
import type { Layout } from "./layout.js";
import type { Locks } from "./locks/locks.js";
import { purgeMessages } from "./mailbox.js";
import { discardStaged, stage } from "./staging.js";
import { encodeTask, entryOf, readTaskFile } from "./task-files.js";
import { breathe } from "./turns.js";

/** Changes to be made, under locks that cover every task in them, and the list if there are several. */
export interface Write extends Pick<ChangeOptions, "onProgress"> {
  layout: Layout;
  locks: Locks;
  changes: TaskChange[];
}

/** Makes a change durable. */
export function writeCommit(write: Write, commit: Commit): Promise<void> {
  const [first, second] = write.changes;
  const isOneFile = first?.after && !second && !isMove(first) && !commit.highestId;
  return tidyingUp(write, isOneFile ? writeOne(write, commit) : writeSeveral(write, commit));
}

export function isMove({ before, after }: TaskChange): boolean {
  return after !== undefined && Boolean(before?.archived) !== Boolean(after.archived);
}

function touchesArchive({ before, after }: TaskChange): boolean {
  return Boolean(before?.archived || after?.archived);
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
  const { id, before, after } = write.changes[0] as TaskChange;
  const { staged } = await stageChanges(write);
  if (!before) raiseHighWaterMark(layout, Number(id), false);
  locks.assertHeld();
  renameSync(staged.get(id) as string, layout.task(id, after?.archived));
  try {
    appendHistory(layout.history, historyLines(commit.history, [id]));
  } catch {
    // The change is made, and failing now would invite the caller to make it twice.
  }
  flushCommit(after?.archived ? layout.archive : layout.folder);
}

async function writeSeveral(write: Write, commit: Commit): Promise<void> {
  const { layout, locks, changes } = write;
  const ids = changes.map(({ id }) => id);
  const intent = {
    patches: new Map(changes.map((change) => [change.id, patchOf(change)])),
    purges: commit.purges,
    historyLines: historyLines(commit.history, ids),
    historyOffset: historySize(layout.history),
  };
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
export function finishIntent(layout: Layout, locks: Locks, intent: Intent): Promise<void> {
  const changes = [...intent.patches.values()].flatMap((patch): TaskChange[] => {
    const { id } = patch;
    const found = entryOf(layout, id, readTaskFile(layout, id));
    const after = applyPatch(patch, found);
    if (after && !isReadable(after)) return [];
    if (!isReadable(found)) return [{ id, after }];
    // A restore may have been cut off between writing the new file and removing the archived one.
    const isRestore = "from" in patch && patch.from.archived && !patch.to.archived;
    return [{ id, before: isRestore ? { ...found, archived: true } : found, after }];
  });
  const appended = new Set<string>();
  scanHistory(layout.history, intent.historyOffset, (_, line) => appended.add(line.toString()));
  const missing = intent.historyLines.filter((line) => !appended.has(line));
  const lines = [...missing, ...historyLines([], [...intent.patches.keys()])];

  const write = { layout, locks, changes };
  const finishing = stageChanges(write).then(({ staged }) =>
    carryOut(write, staged, { ...intent, historyLines: lines }),
  );
  return tidyingUp(write, finishing);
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
  const tasks = new Map(changes.map(({ id, after }) => [id, after]));
  if (changes.some(({ after }) => after?.archived)) makeFolder(layout.archive);
  const hasArchive = existsSync(layout.archive);
  // An intent that cannot be carried out would stop every later writer.
  if (changes.some(touchesArchive)) accessSync(layout.archive, constants.W_OK);
  const isArchived = (id: TaskId): boolean =>
    tasks.has(id)
      ? Boolean(tasks.get(id)?.archived)
      : hasArchive && existsSync(layout.task(id, true)) && !existsSync(layout.task(id));

  const written = changes.flatMap((change) =>
    isPlainArchiving(change) ? [] : (change.after ?? []),
  );
  const texts = written.map((task: StoredTask) => (): string => encodeTask(task, isArchived));
  const files = await stage(layout, locks.token, texts.concat(intentText ?? []), (done) =>
    onProgress?.(Math.min(done, written.length), written.length),
  );
  return {
    staged: new Map(written.map(({ id }, at) => [id, files[at] as string])),
    stagedIntent: files[written.length],
  };
}

/** Such a task's file needs only a rename. */
function isPlainArchiving(change: TaskChange): boolean {
  if (!change.before || !change.after?.archived) return false;
  const patch = patchOf(change);
  return "to" in patch && Object.keys(patch.to).join() === "archived";
}

async function carryOut(
  { layout, locks, changes }: Write,
  staged: Map<TaskId, string>,
  intent: Pick<Intent, "purges" | "historyLines">,
): Promise<void> {
  for (const [at, change] of changes.entries()) {
    const { id, before, after } = change;
    await breathe(at);
    if (before) locks.assertHeld(id);
    if (!after) {
      removeFile(layout.task(id, true));
      removeFile(layout.task(id));
      continue;
    }
    renameSync(staged.get(id) ?? layout.task(id), layout.task(id, after.archived));
    if (before && isMove(change) && staged.has(id)) removeFile(layout.task(id, before.archived));
  }
  if (changes.some(touchesArchive)) {
    syncFolder(layout.archive);
  }
  syncFolder(layout.folder);
  // Before the intent goes, so that a reader always finds the change in one or the other.
  appendHistory(layout.history, intent.historyLines);
  if (intent.purges.length > 0) {
    purgeHistory(layout.history, intent.purges);
    purgeMessages(layout, intent.purges);
    removeFile(layout.outlines);
  }
  locks.assertHeld("list");
  // The next commit's sync of the folder makes this durable. Until then a repeat is harmless.
  removeFile(layout.intent);
}
