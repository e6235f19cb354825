import { readFileSync, renameSync, statSync } from "node:fs";
import path from "node:path";
import type { TaskId } from "../model/ids.js";
import { type Entry, isReadable, type StoredTask, storedTaskSchema } from "../model/task.js";
import { wallClockMs } from "../time.js";
import { makeFolder, removeFile, uniqueToken, writePrivateFile } from "./disk.js";
import { getHistorySize, getLineText, scanHistory } from "./history-file.js";
import type { Layout } from "./layout.js";

// Saves a one-shot command from opening and validating every file of a long list. A cached task is
// used only while its file's ctime is unchanged, so the cache can be deleted at any time.

type Row = [ctimeMs: number, task: StoredTask];
type Rows = Record<TaskId, Row>;

/** Reading fewer files than this costs less than writing the cache. */
const minCacheMisses = 300;
const maxCachedBytes = 4096;

/** A version of this package with other fields would have decoded the files differently. */
const cacheVersion = `3 ${Object.keys(storedTaskSchema.shape)}`;

const listFields = ["blocks", "blockedBy", "subtasks", "labels", "notes"] as const;
/** A stored task is never changed in place, so all can share one empty list. */
const emptyList: never[] = [];

/** Gives the same result as calling `read` for each id. */
export function readThroughCache(
  layout: Layout,
  ids: TaskId[],
  read: (id: TaskId) => Entry | undefined,
): Map<TaskId, Entry | undefined> {
  const startedAt = wallClockMs();
  const historyOffset = getHistorySize(layout.history);
  const cached = loadRows(layout);
  const rows: Rows = {};
  const entries = new Map<TaskId, Entry | undefined>();
  let misses = 0;
  let unused = Object.keys(cached).length;
  for (const id of ids) {
    // The stat comes before the read, so that a write in between invalidates the row.
    const { ctimeMs = Number.NaN, size = 0 } =
      statSync(layout.task(id), { throwIfNoEntry: false }) ?? {};
    const row = cached[id];
    if (row) unused--;
    const isHit = row?.[0] === ctimeMs;
    const entry = isHit ? restoreEmptyLists(row[1]) : read(id);
    entries.set(id, entry);
    if (!isReadable(entry) || size > maxCachedBytes || !isOlderThanClockTick(ctimeMs, startedAt))
      continue;
    rows[id] = isHit ? row : [ctimeMs, entry];
    if (!isHit) misses++;
  }
  // Unused rows hold the text of tasks that are gone, which should not stay on disk.
  if (misses >= minCacheMisses || unused > 0) saveRows(layout, rows, historyOffset);
  return entries;
}

/** A second write within one tick of the file system's clock would not change the ctime. */
function isOlderThanClockTick(ctimeMs: number, now: number): boolean {
  return now - ctimeMs > (ctimeMs % 1000 === 0 ? 2000 : 50);
}

function loadRows(layout: Layout): Rows {
  try {
    const { version, rows } = JSON.parse(readFileSync(layout.cache).toString());
    return version === cacheVersion ? (rows ?? {}) : {};
  } catch {
    return {};
  }
}

/** Empty lists are a fifth of the time that it takes to parse the cache. */
function omitEmptyLists([ctimeMs, task]: Row): [number, Partial<StoredTask>] {
  const compact: Partial<StoredTask> = { ...task };
  for (const name of listFields) if (task[name].length === 0) compact[name] = undefined;
  return [ctimeMs, compact];
}

/** Not a loop over `listFields`, since V8 is much slower at computed names. */
function restoreEmptyLists(task: StoredTask): StoredTask {
  task.blocks ??= emptyList;
  task.blockedBy ??= emptyList;
  task.subtasks ??= emptyList;
  task.labels ??= emptyList;
  task.notes ??= emptyList;
  return task;
}

function saveRows(layout: Layout, rows: Rows, historyOffset: number): void {
  const temporary = path.join(layout.staging, uniqueToken());
  const compact = Object.entries(rows).map(([id, row]) => [id, omitEmptyLists(row)]);
  try {
    makeFolder(layout.staging);
    try {
      writePrivateFile(
        temporary,
        JSON.stringify({ version: cacheVersion, rows: Object.fromEntries(compact) }),
      );
      renameSync(temporary, layout.cache);
    } finally {
      removeFile(temporary);
    }
    // A purge deletes the cache. One that ran while we were reading must not be undone.
    scanHistory(layout.history, historyOffset, (_, line) => {
      if (getLineText(line).includes('"action":"deleted"')) removeFile(layout.cache);
    });
  } catch {
    // Reading a list needs no write access.
  }
}
