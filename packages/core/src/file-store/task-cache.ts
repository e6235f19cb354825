import { readFileSync, renameSync, statSync, utimesSync } from "node:fs";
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

interface Cache {
  size: number;
  rows: Record<TaskId, Row>;
}

/** Below this many misses, or this share of the list, reading them costs less than writing the cache. */
const minCacheMisses = 30;
const minShareOfMisses = 0.03;
/** Cached tasks are not validated again, so the cache gets this mtime, which any edit changes. */
const unmodifiedTime = new Date(Date.UTC(2000, 0, 1));
const maxCachedBytes = 4096;
const mayBeMissing = { throwIfNoEntry: false };

/** A version of this package with other fields would have decoded the files differently. */
const cacheVersion = `4 ${Object.keys(storedTaskSchema.shape)}`;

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
  const cached = loadCache(layout);
  const rows: Row[] = [];
  const entries = new Map<TaskId, Entry | undefined>();
  let misses = 0;
  let unused = cached.size;
  for (const id of ids) {
    // The stat comes before the read, so that a write in between invalidates the row.
    const { ctimeMs = Number.NaN, size = 0 } = statSync(layout.task(id), mayBeMissing) ?? {};
    const row = cached.rows[id];
    if (row) unused--;
    const isHit = row?.[0] === ctimeMs;
    const entry = isHit ? restoreEmptyLists(row[1]) : read(id);
    entries.set(id, entry);
    if (isHit) rows.push(row);
    else if (
      isReadable(entry) &&
      size <= maxCachedBytes &&
      isOlderThanClockTick(ctimeMs, startedAt)
    ) {
      rows.push([ctimeMs, entry]);
      misses++;
    }
  }
  const isWorthSaving = misses >= Math.max(minCacheMisses, ids.length * minShareOfMisses);
  // Unused rows hold the text of tasks that are gone, which should not stay on disk.
  if (isWorthSaving || unused > 0) saveRows(layout, rows, historyOffset);
  return entries;
}

/** A second write within one tick of the file system's clock would not change the ctime. */
function isOlderThanClockTick(ctimeMs: number, now: number): boolean {
  return now - ctimeMs > (ctimeMs % 1000 === 0 ? 2000 : 50);
}

/** A cache that cannot be used is removed, because it may hold the text of tasks that are gone. */
function loadCache(layout: Layout): Cache {
  try {
    const mtimeMs = statSync(layout.cache, mayBeMissing)?.mtimeMs;
    const isIntact = mtimeMs === unmodifiedTime.getTime();
    const cache = isIntact && JSON.parse(readFileSync(layout.cache).toString());
    if (cache.version === cacheVersion) return cache;
    if (mtimeMs !== undefined) removeFile(layout.cache);
  } catch {
    // It is unreadable or cut short, or we have no write access.
  }
  return { size: 0, rows: {} };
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

function saveRows(layout: Layout, rows: Row[], historyOffset: number): void {
  const temporary = path.join(layout.staging, uniqueToken());
  const compact = rows.map((row) => [row[1].id, omitEmptyLists(row)]);
  const cache = { version: cacheVersion, size: rows.length, rows: Object.fromEntries(compact) };
  try {
    makeFolder(layout.staging);
    try {
      writePrivateFile(temporary, JSON.stringify(cache));
      utimesSync(temporary, unmodifiedTime, unmodifiedTime);
      renameSync(temporary, layout.cache);
    } finally {
      removeFile(temporary);
    }
    // If a task was deleted while we were reading, the new cache may hold text that was purged.
    scanHistory(layout.history, historyOffset, (_, line) => {
      if (getLineText(line).includes('"action":"deleted"')) removeFile(layout.cache);
    });
  } catch {
    // Reading a list needs no write access.
  }
}
