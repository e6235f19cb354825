import { existsSync } from "node:fs";
import { uniqueToken } from "../disk.js";
import type { Layout } from "../layout.js";
import {
  isOwnDirectory,
  loadLocking,
  lockedFileOf,
  refreshMs,
  takeDirectory,
} from "./directories.js";
import { announce, isLarge, type LockName, type LockRecord, touch, withdraw } from "./records.js";
import { Busy, win } from "./rivals.js";

interface Hold {
  record: LockRecord;
  names: Set<LockName>;
  refresher: NodeJS.Timeout;
  directories: Map<LockName, () => Promise<void>>;
}

/** The locks of one try at a change: the list's first, if at all, then those of its tasks. */
export class Locks {
  readonly token: string = uniqueToken();
  readonly #layout: Layout;
  #list?: Hold;
  #tasks?: Hold;

  constructor(layout: Layout) {
    this.#layout = layout;
  }

  async takeList(): Promise<void> {
    this.#list = await this.#take(["list"]);
  }

  /** Holds exactly these tasks' locks, unless it has them all already. */
  async takeTasks(ids: LockName[]): Promise<void> {
    if (ids.every((id) => this.#tasks?.names.has(id))) return;
    await this.releaseTasks();
    this.#tasks = await this.#take(ids);
  }

  async releaseTasks(): Promise<void> {
    await letGo(this.#tasks);
    this.#tasks = undefined;
  }

  /** Whether other programs have been kept from the task since its lock was taken. */
  keepsOthersFrom(id: LockName): boolean {
    return this.#tasks?.directories.has(id) ?? false;
  }

  /** Keeps other programs from a task of a large change for the time of `work`. */
  async briefly<Value>(id: LockName, work: () => Value): Promise<Value> {
    const hold = this.#tasks as Hold;
    // Should we die, this tells our directory from those of other programs.
    const record = announce(this.#layout, [id], uniqueToken());
    try {
      await this.#takeDirectory(hold, id);
      this.assertHeld(id);
      return work();
    } finally {
      await releaseDirectories(hold);
      withdraw(record);
    }
  }

  /** Throws if a lock, or the one named, was taken over while this process was stalled. */
  assertHeld(only?: LockName): void {
    for (const hold of [this.#list, this.#tasks]) {
      if (!hold || (only !== undefined && !hold.names.has(only))) continue;
      const isLost = (name: LockName): boolean =>
        hold.directories.has(name) && !isOwnDirectory(lockedFileOf(this.#layout, name));
      const names = only === undefined ? hold.record.names : [only];
      const lost = existsSync(hold.record.file) ? names.find(isLost) : names[0];
      if (lost !== undefined) throw new Busy(lost, "a process that took it over");
    }
  }

  async release(): Promise<void> {
    await this.releaseTasks();
    await letGo(this.#list);
    this.#list = undefined;
  }

  async #take(names: LockName[]): Promise<Hold> {
    await loadLocking();
    const record = await win(this.#layout, names, this.token);
    const refresher = setInterval(() => touch(record), refreshMs).unref();
    const hold: Hold = { record, names: new Set(names), refresher, directories: new Map() };
    if (isLarge(record)) return hold;
    try {
      for (const name of names) await this.#takeDirectory(hold, name);
      return hold;
    } catch (error) {
      await letGo(hold);
      throw error;
    }
  }

  async #takeDirectory(hold: Hold, name: LockName): Promise<void> {
    const file = lockedFileOf(this.#layout, name);
    const release = await takeDirectory(file);
    if (!release) throw new Busy(name, `another program, such as Claude Code (${file}.lock)`);
    hold.directories.set(name, release);
  }
}

async function releaseDirectories({ directories }: Hold): Promise<void> {
  // It fails for a directory that was lost, which is then not ours to remove.
  for (const release of directories.values()) await release().catch(() => {});
  directories.clear();
}

async function letGo(hold: Hold | undefined): Promise<void> {
  if (!hold) return;
  await releaseDirectories(hold);
  clearInterval(hold.refresher);
  withdraw(hold.record);
}
