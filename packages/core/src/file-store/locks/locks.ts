import { existsSync, utimesSync } from "node:fs";
import { removeFile, uniqueToken } from "../disk.js";
import type { Layout } from "../layout.js";
import { discardStaged } from "../staging.js";
import { breathe } from "../turns.js";
import {
  isOwnDirectory,
  loadLocking,
  lockedFileOf,
  refreshMs,
  removeDirectory,
  statDirectory,
  takeDirectory,
} from "./directories.js";
import {
  announce,
  describeHolder,
  hasLapsed,
  type LockName,
  type LockRecord,
  many,
  readRecords,
  revoke,
  timeOfToken,
} from "./records.js";

/** A lock is taken, or was lost. The caller lets go of all it has, and tries again later. */
export class Busy extends Error {
  readonly lock: LockName;

  constructor(lock: LockName, holder: string) {
    super(`${lock === "list" ? "The list" : `Task #${lock}`} is locked by ${holder}`);
    this.lock = lock;
  }
}

/** A directory this young may be Claude Code's, made after the holder on record died. */
const graceMs = 250;
/** How long a change to many tasks holds its place while single changes drain. */
const drainMs = 50;

interface Hold {
  record: LockRecord;
  refresher?: NodeJS.Timeout;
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
    if (ids.every((id) => this.#tasks?.directories.has(id))) return;
    await this.releaseTasks();
    this.#tasks = await this.#take(ids);
  }

  async releaseTasks(): Promise<void> {
    await letGo(this.#tasks);
    this.#tasks = undefined;
  }

  /** Throws if a lock, or the one named, was taken over while this process was stalled. */
  assertHeld(only?: LockName): void {
    for (const hold of [this.#list, this.#tasks]) {
      if (!hold || (only !== undefined && !hold.directories.has(only))) continue;
      const names = only === undefined ? [...hold.directories.keys()] : [only];
      const lost = existsSync(hold.record.file)
        ? names.find((name) => !isOwnDirectory(lockedFileOf(this.#layout, name)))
        : names[0];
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
    const hold: Hold = { record: await this.#win(names), directories: new Map() };
    hold.refresher = setInterval(() => touch(hold.record), refreshMs).unref();
    try {
      for (const [at, name] of names.entries()) {
        await breathe(at);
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

  /** Becomes the only one of our processes with a say over these locks. */
  async #win(names: LockName[]): Promise<LockRecord> {
    for (;;) {
      const record = announce(this.#layout, names, this.token);
      let lapsed: LockRecord[];
      try {
        if (record.scope === many) await drain(this.#layout, record);
        lapsed = lapsedRivals(this.#layout, record);
        if (lapsed.length === 0) return record;
      } catch (error) {
        withdraw(record);
        throw error;
      }
      withdraw(record);
      for (const rival of lapsed) clearAway(this.#layout, rival);
    }
  }
}

/** The overlapping records, which have all lapsed. Throws on a living one. */
function lapsedRivals(layout: Layout, own: LockRecord): LockRecord[] {
  const wanted = new Set(own.names);
  return readRecords(layout).filter((record) => {
    const contested = record.file !== own.file && record.names.find((name) => wanted.has(name));
    if (contested && !hasLapsed(record)) throw new Busy(contested, describeHolder(record));
    return contested;
  });
}

async function drain(layout: Layout, own: LockRecord): Promise<void> {
  for (const start = performance.now(); performance.now() - start < drainMs; ) {
    try {
      lapsedRivals(layout, own);
      return;
    } catch (error) {
      if (!(error instanceof Busy)) throw error;
      await new Promise((resolve) => setTimeout(resolve, 1));
    }
  }
}

/** Removes what a dead holder left, under a record for the same locks, so one process at a time. */
export function clearAway(layout: Layout, lapsed: LockRecord): void {
  const own = announce(layout, lapsed.names, uniqueToken());
  try {
    lapsedRivals(layout, own);
    // Looked up again, since another process may have revoked or removed it meanwhile.
    const found = readRecords(layout).find(
      ({ token, scope }) => token === lapsed.token && scope === lapsed.scope,
    );
    const record = found && revoke(layout, found);
    if (!record) return;
    discardStaged(layout, record.token);
    for (const name of lapsed.names) {
      const file = lockedFileOf(layout, name);
      const changed = statDirectory(file)?.ctimeMs;
      // One that is older than the record is another program's. File times lag the clock a little.
      if (changed === undefined || changed < timeOfToken(record.token) - 20) continue;
      if (Math.abs(Date.now() - changed) < graceMs) throw new Busy(name, describeHolder(record));
      removeDirectory(file);
    }
    removeFile(record.file);
  } finally {
    withdraw(own);
  }
}

async function letGo(hold: Hold | undefined): Promise<void> {
  if (!hold) return;
  for (const [at, release] of [...hold.directories.values()].entries()) {
    await breathe(at);
    // It fails for a directory that was lost, which is then not ours to remove.
    await release().catch(() => {});
  }
  clearInterval(hold.refresher);
  withdraw(hold.record);
}

/** A living process's record never lapses, so one that cannot be removed now must be later. */
function withdraw(record: LockRecord): void {
  try {
    removeFile(record.file);
  } catch {
    setTimeout(() => withdraw(record), 100).unref();
  }
}

function touch({ file }: LockRecord): void {
  try {
    utimesSync(file, new Date(), new Date());
  } catch {
    // It was revoked, which the check before the commit finds.
  }
}
