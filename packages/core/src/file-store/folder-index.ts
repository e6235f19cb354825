import { existsSync, statSync } from "node:fs";
import type { TaskId } from "../model/ids.js";
import type { Entry } from "../model/task.js";
import { isEqual } from "../model/values.js";
import { TaskIndex } from "../store/task-index.js";
import { wallClockMs } from "../time.js";
import { DecodeCache } from "./decode-cache.js";
import { listFolder } from "./disk.js";
import { readHighWaterMark } from "./high-water-mark.js";
import { HistoryTail } from "./history-file.js";
import { applyPatch, type JournalEntry, readJournal } from "./journal.js";
import { type Layout, parseTaskFileNames } from "./layout.js";
import { readThroughCache } from "./task-cache.js";
import { hasTaskFile, readTaskFile, type TaskFile } from "./task-files.js";

type Batch = Map<TaskId, Entry | undefined>;

interface IndexOptions {
  /** Is given the tasks that had to be read, for a consistency check. */
  onRead?: (batch: Batch) => void;
  /** How old the last sweep may be. */
  maxAgeMs?: number;
}

/** A listing first sweeps the folder if the last sweep is older than this. */
const maxSweepAgeMs = 4500;
/** A claim checks its candidate against the files, so a lost event affects only the order. */
export const maxSweepAgeForClaimMs = 60_000;
/** Some file systems keep times in steps of one or two seconds. */
const fileTimeStepMs = 2000;

/**
 * This process's in-memory index of a list's folder. It rereads only the tasks that changed. Our own
 * processes' changes come from the history, and other programs' from file events and sweeps.
 */
export class FolderIndex {
  /** A change to several files that is committed and not yet applied. */
  journal?: JournalEntry;
  /** The tasks that our processes are known to have changed since `begin`. */
  readonly changedSinceBegin: Set<TaskId> = new Set();
  /** The history file was replaced since `begin`, so any task may have changed. */
  wasResetSinceBegin = false;
  /** Increases whenever the content of the index changes. */
  version = 0;
  /** When a call last needed a recent sweep, by the monotonic clock. */
  listedAt: number = -Infinity;

  readonly #layout: Layout;
  readonly #usesCache: boolean;
  readonly #tail: HistoryTail;
  readonly #startWatch: () => void;
  #index?: TaskIndex;
  readonly #staleInIndex = new Set<TaskId>();
  #files?: { ids: Set<TaskId>; highest: number };
  readonly #staleInFiles = new Set<TaskId>();
  readonly #decoded: DecodeCache;
  #sweptAt = 0;
  #isSweepDue = false;

  /** `startWatch` is called before the folder is listed, so that no later change is missed. */
  constructor(layout: Layout, usesCache: boolean, startWatch: () => void) {
    this.#layout = layout;
    this.#usesCache = usesCache;
    this.#startWatch = startWatch;
    this.#decoded = new DecodeCache(layout);
    this.#tail = new HistoryTail(layout.history);
  }

  /** Notes that a task, or with none any task, may have changed. */
  invalidate(id?: TaskId): void {
    if (id === undefined) this.#isSweepDue = true;
    else {
      if (this.#index) this.#staleInIndex.add(id);
      if (this.#files) this.#staleInFiles.add(id);
    }
  }

  /**
   * Invalidates the tasks that our processes have changed since the last call. A writer appends to
   * the history before it removes the journal, so reading the journal first cannot miss a partial
   * change.
   */
  catchUp(): void {
    const journal = readJournal(this.#layout.journal, this.journal);
    const changed = new Set<TaskId>();
    if (journal !== this.journal) {
      for (const each of [journal, this.journal])
        for (const id of each?.patches.keys() ?? []) changed.add(id);
      this.journal = journal;
    }
    if (!this.#tail.collect(changed)) {
      this.#index = this.#files = undefined;
      this.wasResetSinceBegin = true;
      this.version++;
    }
    for (const id of changed) {
      this.invalidate(id);
      this.changedSinceBegin.add(id);
    }
  }

  /** Starts an operation from the latest state. */
  begin(): void {
    this.catchUp();
    this.changedSinceBegin.clear();
    this.wasResetSinceBegin = false;
  }

  /** Decodes a task's file, and applies any committed journal entry to it. */
  toEntry(id: TaskId, file: TaskFile | undefined): Entry | undefined {
    const entry = this.#decoded.toEntry(id, file);
    const patch = this.journal?.patches.get(id);
    return patch ? applyPatch(patch, entry) : entry;
  }

  /** The working list. */
  index({ onRead = () => {}, maxAgeMs }: IndexOptions = {}): TaskIndex {
    this.#sweepIfDue(maxAgeMs);
    if (!this.#index) onRead(this.#loadIndex());
    const index = this.#index as TaskIndex;
    while (this.#staleInIndex.size > 0) onRead(this.#refresh(index));
    return index;
  }

  /** The highest id ever given and the number of working tasks, without reading any task. */
  extent(): { highestId: number; size: number } {
    this.#sweepIfDue();
    if (!this.#files) {
      if (!this.#index) this.#sweptAt = wallClockMs();
      const ids = parseTaskFileNames(listFolder(this.#layout.folder));
      this.#files = {
        ids: new Set(ids),
        highest: ids.reduce((highest, id) => Math.max(highest, Number(id)), 0),
      };
      this.#staleInFiles.clear();
    }
    const files = this.#files;
    for (const id of this.#staleInFiles) {
      if (existsSync(this.#layout.task(id))) files.ids.add(id);
      else if (!files.ids.delete(id)) continue;
      files.highest = Math.max(files.highest, Number(id));
    }
    this.#staleInFiles.clear();

    // Another program's newest files may not have been reported yet.
    let highestId = Math.max(files.highest, readHighWaterMark(this.#layout));
    while (hasTaskFile(this.#layout, String(highestId + 1))) highestId++;
    return { highestId, size: files.ids.size };
  }

  /** Updates the index between calls, so that the next call need not wait. It never throws. */
  refreshInBackground({ sweeps, loadsIndex }: { sweeps: boolean; loadsIndex: boolean }): void {
    const hadFiles = this.#files !== undefined;
    try {
      this.catchUp();
      if (sweeps) this.#sweep();
      if (this.#index || loadsIndex) this.index();
      if (hadFiles) this.extent();
    } catch {
      // A timer cannot report an error. Subscribers are notified, and get it when they next read.
      this.version++;
    }
  }

  #sweepIfDue(maxAgeMs = maxSweepAgeMs): void {
    this.#startWatch();
    if (this.#isSweepDue || Math.abs(wallClockMs() - this.#sweptAt) >= maxAgeMs) this.#sweep();
  }

  /** Compares file times, since events can be late or lost. */
  #sweep(): void {
    const now = wallClockMs();
    const since = Math.min(this.#sweptAt, now) - fileTimeStepMs;
    const index = this.#index;
    this.#files = undefined;
    if (index) {
      // Unlike mtime, ctime moves on a rename too, and no program can set it back.
      const isRecent = (file: string): boolean =>
        (statSync(file, { throwIfNoEntry: false })?.ctimeMs ?? Infinity) >= since;
      const ids = new Set(parseTaskFileNames(listFolder(this.#layout.folder)));
      for (const id of ids)
        if (!index.get(id) || isRecent(this.#layout.task(id))) this.invalidate(id);
      for (const { id } of index.archived()) {
        if (index.getReferrers(id).size > 0 && isRecent(this.#layout.task(id, true)))
          this.invalidate(id);
      }
      for (const { id } of [...index.working(), ...index.unreadable.values()]) {
        if (!ids.has(id)) this.invalidate(id);
      }
    }
    this.#sweptAt = now;
    this.#isSweepDue = false;
  }

  #loadIndex(): Batch {
    this.#sweptAt = wallClockMs();
    const ids = parseTaskFileNames(listFolder(this.#layout.folder));
    const batch =
      this.#usesCache && !this.journal
        ? readThroughCache(this.#layout, ids, this.#read)
        : new Map(ids.map((id) => [id, this.#read(id)]));
    this.#index = new TaskIndex();
    if (ids.length > 0) this.version++;
    this.#update(this.#index, batch);
    for (const id of this.journal?.patches.keys() ?? []) if (!batch.has(id)) this.invalidate(id);
    return batch;
  }

  #refresh(index: TaskIndex): Batch {
    const batch: Batch = new Map();
    const changes: Batch = new Map();
    let hasChanged = false;
    for (const id of this.#staleInIndex) {
      const entry = this.#read(id);
      batch.set(id, entry);
      if (entry && entry === index.get(id)) continue;
      changes.set(id, entry);
      hasChanged ||= !isEqual(entry, index.get(id));
    }
    if (hasChanged) this.version++;
    this.#update(index, changes);
    return batch;
  }

  /** Afterwards, only the archived tasks that the batch refers to are left to read. */
  #update(index: TaskIndex, batch: Batch): void {
    this.#staleInIndex.clear();
    index.update(batch);
    for (const id of index.takeUnknownIds()) this.#staleInIndex.add(id);
  }

  readonly #read = (id: TaskId): Entry | undefined =>
    this.toEntry(id, readTaskFile(this.#layout, id));
}
