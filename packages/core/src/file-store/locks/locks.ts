import { existsSync } from "node:fs";
import { uniqueToken } from "../disk.js";
import type { Layout } from "../layout.js";
import { ProgressFile } from "../progress.js";
import { LockBusy } from "../retry.js";
import { acquire } from "./contention.js";
import {
  getLockedFile,
  isOwnDirectory,
  loadLocking,
  refreshMs,
  takeDirectory,
} from "./directories.js";
import {
  createLockRecord,
  isLarge,
  type LockName,
  type LockRecord,
  removeLockRecord,
  touch,
} from "./records.js";

interface HeldLocks {
  record: LockRecord;
  names: Set<LockName>;
  refresher: NodeJS.Timeout;
  directories: Map<LockName, () => Promise<void>>;
}

/**
 * The locks of one attempt at a change: first the list lock, if needed, and then the task locks.
 */
export class Locks {
  readonly token: string = uniqueToken();
  readonly progress: ProgressFile;
  readonly #layout: Layout;
  #list?: HeldLocks;
  #tasks?: HeldLocks;
  #statusLocks?: HeldLocks;

  constructor(layout: Layout) {
    this.#layout = layout;
    this.progress = new ProgressFile(layout, this.token);
  }

  get hasList(): boolean {
    return this.#list !== undefined;
  }

  async takeList(): Promise<void> {
    this.#list = await this.#take(["list"]);
  }

  /**
   * Takes exactly these tasks' locks, unless it already has them all. A large change creates no
   * lock directories, except for `statusChanges` if those are few.
   */
  async takeTasks(ids: LockName[], statusChanges: LockName[] = []): Promise<void> {
    const guarded = [ids, statusChanges].find((names) => !isLarge(names)) ?? [];
    const hasAll = ids.every((id) => this.#tasks?.names.has(id));
    if (hasAll && guarded.every((id) => this.hasDirectory(id))) return;
    await this.releaseTasks();
    this.#tasks = await this.#take(ids);
    if (guarded !== ids && guarded.length > 0)
      this.#statusLocks = await this.#takeDirectoriesOnly(guarded);
  }

  async releaseTasks(): Promise<void> {
    await releaseHeld(this.#statusLocks);
    await releaseHeld(this.#tasks);
    this.#tasks = this.#statusLocks = undefined;
  }

  /** Whether the task has a lock directory, which other programs respect. */
  hasDirectory(id: LockName): boolean {
    return (this.#statusLocks ?? this.#tasks)?.directories.has(id) ?? false;
  }

  /** Creates the lock directory of one task of a large change, for the duration of `work`. */
  async withTaskLock<Value>(id: LockName, work: () => Value): Promise<Value> {
    const held = await this.#takeDirectoriesOnly([id]);
    try {
      this.assertHeld(id);
      if (!isOwnDirectory(getLockedFile(this.#layout, id))) throw takenOverError(id);
      return work();
    } finally {
      await releaseHeld(held);
    }
  }

  /** Throws if a lock, or the one named, was taken over while this process was stalled. */
  assertHeld(only?: LockName): void {
    for (const held of [this.#list, this.#tasks, this.#statusLocks]) {
      if (!held || (only !== undefined && !held.names.has(only))) continue;
      const isLost = (name: LockName): boolean =>
        held.directories.has(name) && !isOwnDirectory(getLockedFile(this.#layout, name));
      const names = only === undefined ? held.record.names : [only];
      const lost = existsSync(held.record.file) ? names.find(isLost) : names[0];
      if (lost !== undefined) throw takenOverError(lost);
    }
  }

  async release(): Promise<void> {
    this.progress.remove();
    await this.releaseTasks();
    await releaseHeld(this.#list);
    this.#list = undefined;
  }

  async #take(names: LockName[]): Promise<HeldLocks> {
    await loadLocking();
    return this.#takeDirectories(await acquire(this.#layout, names, this.token));
  }

  /**
   * For locks already held by a large record. It writes a separate record, so that crash recovery
   * knows which directories to remove.
   */
  #takeDirectoriesOnly(names: LockName[]): Promise<HeldLocks> {
    return this.#takeDirectories(createLockRecord(this.#layout, names, uniqueToken()));
  }

  async #takeDirectories(record: LockRecord): Promise<HeldLocks> {
    const { names } = record;
    const refresher = setInterval(() => touch(record), refreshMs).unref();
    const held: HeldLocks = { record, names: new Set(names), refresher, directories: new Map() };
    try {
      for (const name of isLarge(names) ? [] : names) {
        const file = getLockedFile(this.#layout, name);
        const release = await takeDirectory(file);
        if (!release)
          throw new LockBusy(name, `another program, such as Claude Code (${file}.lock)`);
        held.directories.set(name, release);
      }
      return held;
    } catch (error) {
      await releaseHeld(held);
      throw error;
    }
  }
}

function takenOverError(name: LockName): LockBusy {
  return new LockBusy(name, "a process that took it over");
}

async function releaseHeld(held: HeldLocks | undefined): Promise<void> {
  if (!held) return;
  // Releasing fails if another process took the directory over, and then it is not ours to remove.
  for (const release of held.directories.values()) await release().catch(() => {});
  clearInterval(held.refresher);
  removeLockRecord(held.record);
}
