import { existsSync, statSync } from "node:fs";
import type { TaskId } from "../model/ids.js";
import { type Entry, isReadable, type StoredTask } from "../model/task.js";
import { isOpen } from "../rules/readiness.js";
import { TaskIndex } from "../store/task-index.js";
import { namesIn } from "./disk.js";
import { highWaterMark } from "./high-water-mark.js";
import { HistoryTail } from "./history-file.js";
import { applyPatch, type Intent, readIntent } from "./intent.js";
import { idsOfFiles, inOrder, type Layout } from "./layout.js";
import { OutlinedTask, outlineOf } from "./outline.js";
import { OutlineCache, worthCaching } from "./outline-cache.js";
import { decodeTask } from "./task-decoding.js";
import { entryOf, hasTaskFile, readTaskFile, type TaskFile } from "./task-files.js";

/** The system's reports of changes in the folder. */
interface Events {
  start(): void;
  hasMissedNothing(): boolean;
}

type Batch = Map<TaskId, Entry | undefined>;

/** An outside write that no event reported is found at most this much later. */
export const sweepIntervalMs = 4500;
/** From this many tasks on, a sweep would be most of a call's time. */
const longList = 500;
/** A long list whose events can be trusted is swept only this often, and between calls. */
const auditIntervalMs = 60_000;
/** Some file systems keep times in whole seconds, or two. */
const timeGrainMs = 2000;

/**
 * What this process knows of a list's folder, kept true at the cost of what changed. Our own
 * processes' changes come from the history, and other programs' from events and file times.
 */
export class Mirror {
  /** A change to several files that is committed and not yet carried out. */
  intent?: Intent;
  /** The tasks that our processes are known to have changed since `begin`. */
  readonly changedSinceBegin: Set<TaskId> = new Set();
  /** A task's file has turned out to differ from its outline since `begin`. */
  hasMisled = false;

  readonly #layout: Layout;
  readonly #oneShot: boolean;
  readonly #tail: HistoryTail;
  readonly #events: Events;
  #index?: TaskIndex;
  readonly #staleInIndex = new Set<TaskId>();
  #files?: { ids: TaskId[] | Set<TaskId>; highest: number };
  readonly #staleInFiles = new Set<TaskId>();
  #sweptAt = 0;
  #audit?: NodeJS.Timeout;
  #isSweepDue = false;
  #hasFoundChanges = false;

  constructor(layout: Layout, oneShot: boolean, events: Events) {
    this.#oneShot = oneShot;
    this.#layout = layout;
    this.#events = events;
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
   * Returns the tasks that our processes have changed since the last call. A writer appends to the
   * history before it removes its intent, so looking in this order misses no half-made change.
   */
  catchUp(): Set<TaskId> {
    const intent = readIntent(this.#layout.intent, this.intent);
    const changed = new Set<TaskId>();
    if (intent !== this.intent) {
      for (const each of [intent, this.intent])
        for (const id of each?.patches.keys() ?? []) changed.add(id);
      this.intent = intent;
    }
    if (!this.#tail.collect(changed)) this.#index = this.#files = undefined;
    for (const id of changed) {
      this.invalidate(id);
      this.changedSinceBegin.add(id);
    }
    return changed;
  }

  /** Starts an operation from the newest state. */
  begin(): void {
    this.catchUp();
    this.changedSinceBegin.clear();
    this.hasMisled = false;
  }

  /** A task from its file, with a committed intent laid over it. */
  entryOf(id: TaskId, file: TaskFile | undefined): Entry | undefined {
    const entry = entryOf(this.#layout, id, file);
    const patch = this.intent?.patches.get(id);
    return patch ? applyPatch(patch, entry) : entry;
  }

  /** The working list, with no change half seen. */
  index(): TaskIndex {
    for (;;) {
      const read: Batch[] = [];
      const index = this.roughIndex(read);
      if (read.length === 0) return index;
      const changed = [...this.catchUp()];
      if (this.#index && !changed.some((id) => read.some((batch) => batch.has(id)))) return index;
    }
  }

  /** The working list, perhaps with part of a change that is made while it is read. */
  roughIndex(read: Batch[] = []): TaskIndex {
    this.#sweepIfDue();
    if (!this.#index) read.push(this.#startIndex());
    const index = this.#index as TaskIndex;
    while (this.#staleInIndex.size > 0) read.push(this.#refresh(index));
    return index;
  }

  /** The highest id ever given and the number of working tasks, without reading any task. */
  extent(): { highestId: number; size: number } {
    this.#sweepIfDue();
    if (!this.#files) {
      if (!this.#index) this.#sweptAt = Date.now();
      const ids = idsOfFiles(namesIn(this.#layout.folder));
      this.#files = { ids, highest: ids.reduce((highest, id) => Math.max(highest, Number(id)), 0) };
      this.#staleInFiles.clear();
    }
    const files = this.#files;
    for (const id of this.#staleInFiles) {
      if (Array.isArray(files.ids)) files.ids = new Set(files.ids);
      if (existsSync(this.#layout.task(id))) files.ids.add(id);
      else if (!files.ids.delete(id)) continue;
      files.highest = Math.max(files.highest, Number(id));
    }
    this.#staleInFiles.clear();

    // Another program's newest files may not have been reported yet.
    let highestId = Math.max(files.highest, highWaterMark(this.#layout));
    while (hasTaskFile(this.#layout, String(highestId + 1))) highestId++;
    return { highestId, size: Array.isArray(files.ids) ? files.ids.length : files.ids.size };
  }

  /** Whether every task is known to be completed. */
  isFinished(): boolean {
    return this.#index !== undefined && !this.#index.listed().some(isOpen);
  }

  /** Looks for changes that nothing has reported, since the last time it was asked. */
  mayHaveChanged(): boolean {
    // With nothing to compare against, anything may have changed.
    this.#hasFoundChanges ||= !this.#index && existsSync(this.#layout.folder);
    this.#sweepQuietly();
    const hasFound = this.#hasFoundChanges;
    this.#hasFoundChanges = false;
    return hasFound;
  }

  /** For a timer, which has nobody to report a fault to. Whoever reads next meets it. */
  #sweepQuietly(): void {
    try {
      this.#sweep();
      if (!this.#index) this.index();
    } catch {
      this.#hasFoundChanges = true;
    }
  }

  #sweepIfDue(): void {
    this.#events.start();
    const age = Math.abs(Date.now() - this.#sweptAt);
    if (!this.#isSweepDue && age < sweepIntervalMs) return;
    const isLong = (this.#index?.size ?? this.#files?.highest ?? 0) >= longList;
    if (this.#isSweepDue || !isLong || !this.#events.hasMissedNothing()) this.#sweep();
    else if (age >= auditIntervalMs) {
      this.#audit ??= setTimeout(() => {
        this.#audit = undefined;
        this.#sweepQuietly();
      }, 100).unref();
    }
  }

  /** Compares file times, since events can be late or lost. */
  #sweep(): void {
    const now = Date.now();
    const since = Math.min(this.#sweptAt, now) - timeGrainMs;
    const index = this.#index;
    this.#files = undefined;
    if (index) {
      // Unlike mtime, ctime moves on a rename too, and no program can set it back.
      const isRecent = (file: string): boolean =>
        (statSync(file, { throwIfNoEntry: false })?.ctimeMs ?? Infinity) >= since;
      const ids = new Set(idsOfFiles(namesIn(this.#layout.folder)));
      for (const id of ids)
        if (!index.get(id) || isRecent(this.#layout.task(id))) this.invalidate(id);
      for (const { id } of index.archived()) {
        if (index.referrersOf(id).size > 0 && isRecent(this.#layout.task(id, true)))
          this.invalidate(id);
      }
      for (const { id } of [...index.working(), ...index.unreadable.values()]) {
        if (!ids.has(id)) this.invalidate(id);
      }
    }
    this.#sweptAt = now;
    this.#isSweepDue = false;
    this.#hasFoundChanges ||= this.#staleInIndex.size > 0;
  }

  #startIndex(): Batch {
    this.#sweptAt = Date.now();
    const ids = inOrder(idsOfFiles(namesIn(this.#layout.folder)));
    const mayCache = this.#oneShot && ids.length >= worthCaching && !this.intent;
    const cache = mayCache ? new OutlineCache(this.#layout) : undefined;
    const batch: Batch = new Map();
    for (const id of ids) {
      const found = cache ? cache.recall(id, this.#read) : this.#read(id);
      batch.set(id, Array.isArray(found) ? new OutlinedTask(id, found, this.#readWhole) : found);
    }
    cache?.save();
    this.#index = new TaskIndex();
    this.#feed(this.#index, batch);
    for (const id of this.intent?.patches.keys() ?? []) if (!batch.has(id)) this.invalidate(id);
    return batch;
  }

  #refresh(index: TaskIndex): Batch {
    const batch: Batch = new Map();
    for (const id of this.#staleInIndex) batch.set(id, this.#read(id));
    this.#feed(index, batch);
    return batch;
  }

  /** What is stale after this is the archived tasks that the batch names. */
  #feed(index: TaskIndex, batch: Batch): void {
    this.#staleInIndex.clear();
    index.update(batch);
    for (const id of index.takeUnknownIds()) this.#staleInIndex.add(id);
  }

  readonly #read = (id: TaskId): Entry | undefined =>
    this.entryOf(id, readTaskFile(this.#layout, id));

  readonly #readWhole = (outlined: OutlinedTask): StoredTask => {
    const entry = this.#read(outlined.id);
    if (JSON.stringify(outlineOf(entry)) !== JSON.stringify(outlineOf(outlined))) {
      this.invalidate(outlined.id);
      this.hasMisled = true;
    }
    // The operation is run again if the file is gone, so what stands in for it is never shown.
    return isReadable(entry) ? entry : decodeTask(outlined.id, '{"subject":""}', false);
  };
}
