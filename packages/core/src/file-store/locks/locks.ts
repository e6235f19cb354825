import { existsSync } from "node:fs";
import { uniqueToken } from "../disk.js";
import type { Layout } from "../layout.js";
import { ProgressFile } from "../progress.js";
import { Busy } from "../retry.js";
import {
  isOwnDirectory,
  loadLocking,
  lockedFileOf,
  refreshMs,
  takeDirectory,
} from "./directories.js";
import { announce, isLarge, type LockName, type LockRecord, touch, withdraw } from "./records.js";
import { win } from "./rivals.js";

interface Hold {
  record: LockRecord;
  names: Set<LockName>;
  refresher: NodeJS.Timeout;
  directories: Map<LockName, () => Promise<void>>;
}

/** The locks of one try at a change: the list's first, if at all, then those of its tasks. */
export class Locks {
  readonly token: string = uniqueToken();
  readonly progress: ProgressFile;
  readonly #layout: Layout;
  #list?: Hold;
  #tasks?: Hold;
  #vital?: Hold;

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
   * Holds exactly these tasks' locks, unless it has them all already. Even a large change keeps
   * other programs from the `vital` ones, if they are few.
   */
  async takeTasks(ids: LockName[], vital: LockName[] = []): Promise<void> {
    const guarded = [ids, vital].find((names) => !isLarge(names)) ?? [];
    const hasAll = ids.every((id) => this.#tasks?.names.has(id));
    if (hasAll && guarded.every((id) => this.keepsOthersFrom(id))) return;
    await this.releaseTasks();
    this.#tasks = await this.#take(ids);
    if (guarded !== ids && guarded.length > 0) this.#vital = await this.#takeWithin(guarded);
  }

  async releaseTasks(): Promise<void> {
    await letGo(this.#vital);
    await letGo(this.#tasks);
    this.#tasks = this.#vital = undefined;
  }

  /** Whether other programs have been kept from the task since its lock was taken. */
  keepsOthersFrom(id: LockName): boolean {
    return (this.#vital ?? this.#tasks)?.directories.has(id) ?? false;
  }

  /** Keeps other programs from a task of a large change for the time of `work`. */
  async briefly<Value>(id: LockName, work: () => Value): Promise<Value> {
    const hold = await this.#takeWithin([id]);
    try {
      this.assertHeld(id);
      if (!isOwnDirectory(lockedFileOf(this.#layout, id))) throw takenOver(id);
      return work();
    } finally {
      await letGo(hold);
    }
  }

  /** Throws if a lock, or the one named, was taken over while this process was stalled. */
  assertHeld(only?: LockName): void {
    for (const hold of [this.#list, this.#tasks, this.#vital]) {
      if (!hold || (only !== undefined && !hold.names.has(only))) continue;
      const isLost = (name: LockName): boolean =>
        hold.directories.has(name) && !isOwnDirectory(lockedFileOf(this.#layout, name));
      const names = only === undefined ? hold.record.names : [only];
      const lost = existsSync(hold.record.file) ? names.find(isLost) : names[0];
      if (lost !== undefined) throw takenOver(lost);
    }
  }

  async release(): Promise<void> {
    this.progress.remove();
    await this.releaseTasks();
    await letGo(this.#list);
    this.#list = undefined;
  }

  async #take(names: LockName[]): Promise<Hold> {
    await loadLocking();
    return this.#hold(await win(this.#layout, names, this.token));
  }

  /** For locks that a large record has won. Should we die, its own record tells which we had. */
  #takeWithin(names: LockName[]): Promise<Hold> {
    return this.#hold(announce(this.#layout, names, uniqueToken()));
  }

  async #hold(record: LockRecord): Promise<Hold> {
    const { names } = record;
    const refresher = setInterval(() => touch(record), refreshMs).unref();
    const hold: Hold = { record, names: new Set(names), refresher, directories: new Map() };
    try {
      for (const name of isLarge(names) ? [] : names) {
        const file = lockedFileOf(this.#layout, name);
        const release = await takeDirectory(file);
        if (!release) throw new Busy(name, `another program, such as Claude Code (${file}.lock)`);
        hold.directories.set(name, release);
      }
      return hold;
    } catch (error) {
      await letGo(hold);
      throw error;
    }
  }
}

function takenOver(name: LockName): Busy {
  return new Busy(name, "a process that took it over");
}

async function letGo(hold: Hold | undefined): Promise<void> {
  if (!hold) return;
  // It fails for a directory that was lost, which is then not ours to remove.
  for (const release of hold.directories.values()) await release().catch(() => {});
  clearInterval(hold.refresher);
  withdraw(hold.record);
}
