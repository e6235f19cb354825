import { existsSync, statSync } from "node:fs";
import type { TaskId } from "../model/ids.js";
import type { Entry } from "../model/task.js";
import { isOpen } from "../rules/readiness.js";
import { TaskIndex } from "../store/task-index.js";
import { namesIn } from "./disk.js";
import { highWaterMark } from "./high-water-mark.js";
import { HistoryTail } from "./history-file.js";
import { applyPatch, type Intent, readIntent } from "./intent.js";
import { idsOfFiles, type Layout } from "./layout.js";
import { entryOf, readTaskFile, type TaskFile } from "./task-files.js";

/** An outside write that no event reported is found at most this much later. */
export const sweepIntervalMs = 4500;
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

  readonly #layout: Layout;
  readonly #tail: HistoryTail;
  readonly #beforeListing: () => void;
  #index?: TaskIndex;
  readonly #staleInIndex = new Set<TaskId>();
  #files?: { ids: TaskId[] | Set<TaskId>; highest: number };
  readonly #staleInFiles = new Set<TaskId>();
  #sweptAt = 0;
  #isSweepDue = false;
  #hasFoundChanges = false;

  constructor(layout: Layout, beforeListing: () => void) {
    this.#layout = layout;
    this.#beforeListing = beforeListing;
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
  }

  /** A task from its file, with a committed intent laid over it. */
  entryOf(id: TaskId, file: TaskFile | undefined): Entry | undefined {
    const entry = entryOf(this.#layout, id, file);
    const patch = this.intent?.patches.get(id);
    return patch ? applyPatch(patch, entry) : entry;
  }

  /** The working list, with no change half seen. */
  index(): TaskIndex {
    this.#beforeListing();
    this.#sweepIfDue();
    for (;;) {
      const index = this.#index ?? this.#startIndex();
      const read = this.#refresh(index);
      if (read.size === 0) return index;
      const changed = this.catchUp();
      if (this.#index && ![...changed].some((id) => read.has(id))) return index;
    }
  }

  /** The highest id ever given and the number of working tasks, without reading any task. */
  extent(): { highestId: number; size: number } {
    this.#beforeListing();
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
    const isTaken = (id: TaskId): boolean =>
      existsSync(this.#layout.task(id)) || existsSync(this.#layout.task(id, true));
    while (isTaken(String(highestId + 1))) highestId++;
    return { highestId, size: Array.isArray(files.ids) ? files.ids.length : files.ids.size };
  }

  /** Whether every task is known to be completed. */
  isFinished(): boolean {
    return this.#index !== undefined && !this.#index.listed().some(isOpen);
  }

  /** Looks for changes that nothing has reported, since the last time it was asked. */
  mayHaveChanged(): boolean {
    try {
      this.#sweep();
    } catch {
      // Whoever reads next meets the fault, and can report it.
      return true;
    }
    const hasFound = this.#hasFoundChanges || !this.#index;
    this.#hasFoundChanges = false;
    return hasFound;
  }

  #sweepIfDue(): void {
    if (this.#isSweepDue || Math.abs(Date.now() - this.#sweptAt) >= sweepIntervalMs) this.#sweep();
  }

  /** Compares file times, since events can be late or lost. */
  #sweep(): void {
    const now = Date.now();
    const since = Math.min(this.#sweptAt, now) - timeGrainMs;
    const index = this.#index;
    this.#files = undefined;
    if (index) {
      const ids = new Set(idsOfFiles(namesIn(this.#layout.folder)));
      for (const id of ids) {
        // Unlike mtime, ctime moves on a rename too, and no program can set it back.
        const changed = statSync(this.#layout.task(id), { throwIfNoEntry: false })?.ctimeMs;
        if ((changed ?? Infinity) >= since || !index.get(id)) this.invalidate(id);
      }
      for (const { id } of [...index.working(), ...index.unreadable.values()]) {
        if (!ids.has(id)) this.invalidate(id);
      }
    }
    this.#sweptAt = now;
    this.#isSweepDue = false;
    this.#hasFoundChanges ||= this.#staleInIndex.size > 0;
  }

  #startIndex(): TaskIndex {
    const ids = idsOfFiles(namesIn(this.#layout.folder));
    for (const id of [...ids, ...(this.intent?.patches.keys() ?? [])]) this.#staleInIndex.add(id);
    this.#sweptAt = Date.now();
    this.#index = new TaskIndex();
    return this.#index;
  }

  /** Reads the stale tasks and the archived ones that they name. Returns which it read. */
  #refresh(index: TaskIndex): Set<TaskId> {
    const read = new Set<TaskId>();
    while (this.#staleInIndex.size > 0) {
      const entries = new Map<TaskId, Entry | undefined>();
      for (const id of this.#staleInIndex) {
        entries.set(id, this.entryOf(id, readTaskFile(this.#layout, id)));
        read.add(id);
      }
      this.#staleInIndex.clear();
      index.update(entries);
      for (const id of index.takeUnknownIds()) this.#staleInIndex.add(id);
    }
    return read;
  }
}
