import { existsSync, renameSync } from "node:fs";
import type { TaskId } from "../model/ids.js";
import { isReadable } from "../model/task.js";
import type { Commit } from "../store/contract.js";
import { makeFolder, removeFile, syncFolder } from "./disk.js";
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

/** Makes a change durable. The locks cover every task in `changes`, and the list if there are several. */
export async function writeCommit(
  layout: Layout,
  locks: Locks,
  changes: TaskChange[],
  commit: Commit,
): Promise<void> {
  try {
    const [first] = changes;
    const isOneFile = changes.length === 1 && first?.after && !isMove(first) && !commit.highestId;
    await (isOneFile ? writeOne : writeSeveral)(layout, locks, changes, commit);
  } catch (error) {
    discardStaged(layout, locks.token);
    throw error;
  }
}

export function isMove({ before, after }: TaskChange): boolean {
  return after !== undefined && Boolean(before?.archived) !== Boolean(after.archived);
}

async function writeOne(
  layout: Layout,
  locks: Locks,
  changes: TaskChange[],
  commit: Commit,
): Promise<void> {
  const { id, before, after } = changes[0] as TaskChange;
  const [staged] = await stage(layout, locks.token, [encoderOf(layout, changes)(id)]);
  locks.assertHeld();
  if (!before) raiseHighWaterMark(layout, Number(id), false);
  renameSync(staged as string, layout.task(id, after?.archived));
  try {
    appendHistory(layout.history, historyLines(commit.history, [id]));
  } catch {
    // The change is made, and failing now would invite the caller to make it twice.
  }
  syncFolder(after?.archived ? layout.archive : layout.folder);
}

async function writeSeveral(
  layout: Layout,
  locks: Locks,
  changes: TaskChange[],
  commit: Commit,
): Promise<void> {
  const intent = {
    patches: new Map(changes.map((change) => [change.id, patchOf(change)])),
    purges: commit.purges,
    historyLines: historyLines(
      commit.history,
      changes.map(({ id }) => id),
    ),
    historyOffset: historySize(layout.history),
  };
  const { staged, extra } = await stageChanges(layout, locks, changes, [
    () => encodeIntent(intent),
  ]);
  locks.assertHeld();
  // First, so that Claude Code cannot give out these ids should we die with the intent unfinished.
  const highest = changes.reduce(
    (id, change) => Math.max(id, Number(change.id)),
    commit.highestId ?? 0,
  );
  const losesFile = changes.some((change) => !change.after || isMove(change));
  raiseHighWaterMark(layout, highest, losesFile || commit.highestId !== undefined);
  renameSync(extra[0] as string, layout.intent);
  syncFolder(layout.folder);
  try {
    await carryOut(layout, locks, changes, staged, intent);
  } catch {
    // The change is made: readers lay the intent over the files, and the next writer finishes it.
    discardStaged(layout, locks.token);
  }
}

/** Finishes another writer's intent, on the files as they now are. */
export async function finishIntent(layout: Layout, locks: Locks, intent: Intent): Promise<void> {
  const changes = [...intent.patches.values()].flatMap((patch): TaskChange[] => {
    const { id } = patch;
    const before = entryOf(layout, id, readTaskFile(layout, id));
    const after = applyPatch(patch, before);
    if (after && !isReadable(after)) return [];
    // A move may have been cut off between writing the new file and removing the old.
    const wasArchived = "from" in patch && patch.from.archived && !patch.to.archived;
    const from = isReadable(before)
      ? { ...before, archived: wasArchived || before.archived }
      : undefined;
    return [{ id, before: from, after }];
  });
  const appended = new Set<string>();
  scanHistory(layout.history, intent.historyOffset, (_, line) => appended.add(line.toString()));
  const missing = intent.historyLines.filter((line) => !appended.has(line));
  const lines = [...missing, ...historyLines([], [...intent.patches.keys()])];
  try {
    const { staged } = await stageChanges(layout, locks, changes, []);
    await carryOut(layout, locks, changes, staged, { ...intent, historyLines: lines });
  } catch (error) {
    discardStaged(layout, locks.token);
    throw error;
  }
}

async function stageChanges(
  layout: Layout,
  locks: Locks,
  changes: TaskChange[],
  extraTexts: (() => string)[],
): Promise<{ staged: Map<TaskId, string>; extra: string[] }> {
  if (changes.some(({ after }) => after?.archived)) makeFolder(layout.archive);
  const ids = changes
    .filter((change) => change.after && !isPlainArchiving(change))
    .map(({ id }) => id);
  const files = await stage(layout, locks.token, [
    ...ids.map(encoderOf(layout, changes)),
    ...extraTexts,
  ]);
  return {
    staged: new Map(ids.map((id, at) => [id, files[at] as string])),
    extra: files.slice(ids.length),
  };
}

/** Such a task's file needs only a rename. */
function isPlainArchiving(change: TaskChange): boolean {
  if (!change.before || !change.after?.archived) return false;
  const patch = patchOf(change);
  return "to" in patch && Object.keys(patch.to).join() === "archived";
}

function encoderOf(layout: Layout, changes: TaskChange[]): (id: TaskId) => () => string {
  const tasks = new Map(changes.map(({ id, after }) => [id, after]));
  const hasArchive = existsSync(layout.archive);
  const isArchived = (id: TaskId): boolean =>
    tasks.has(id)
      ? Boolean(tasks.get(id)?.archived)
      : hasArchive && existsSync(layout.task(id, true)) && !existsSync(layout.task(id));
  return (id) => () => encodeTask(tasks.get(id) as NonNullable<TaskChange["after"]>, isArchived);
}

async function carryOut(
  layout: Layout,
  locks: Locks,
  changes: TaskChange[],
  staged: Map<TaskId, string>,
  intent: Pick<Intent, "purges" | "historyLines">,
): Promise<void> {
  for (const [at, change] of changes.entries()) {
    const { id, before, after } = change;
    await breathe(at);
    if (before) locks.assertHeld(id);
    if (after) renameSync(staged.get(id) ?? layout.task(id), layout.task(id, after.archived));
    else removeFile(layout.task(id, true));
    if (!after || (before && isMove(change) && staged.has(id))) {
      removeFile(layout.task(id, after && !after.archived));
    }
  }
  if (changes.some(({ before, after }) => !after || before?.archived || after.archived)) {
    if (existsSync(layout.archive)) syncFolder(layout.archive);
  }
  syncFolder(layout.folder);
  // Before the intent goes, so that a reader always finds the change in one or the other.
  appendHistory(layout.history, intent.historyLines);
  if (intent.purges.length > 0) {
    purgeHistory(layout.history, intent.purges);
    purgeMessages(layout, intent.purges);
  }
  locks.assertHeld("list");
  // The next commit's sync of the folder makes this durable. Until then a repeat is harmless.
  removeFile(layout.intent);
}
