import { monotonicMs, sleep, wallClockMs } from "../../time.js";
import { removeFile, uniqueToken } from "../disk.js";
import type { Layout } from "../layout.js";
import { readProgress } from "../progress.js";
import { Busy } from "../retry.js";
import { discardStaged } from "../staging.js";
import { lockedFileOf, removeDirectory, statDirectory } from "./directories.js";
import {
  announce,
  describeHolder,
  hasLapsed,
  isLarge,
  type LockName,
  type LockRecord,
  many,
  readRecords,
  revoke,
  timeOfToken,
  withdraw,
} from "./records.js";

/** A directory this young may be Claude Code's, made after the holder on record died. */
const graceMs = 250;
/** How long a change to many tasks holds its place while single changes drain. */
const drainMs = 50;

/** Becomes the only one of our processes with a say over these locks, taking over from the dead. */
export async function win(layout: Layout, names: LockName[], token: string): Promise<LockRecord> {
  for (;;) {
    const record = announce(layout, names, token);
    let lapsed: LockRecord[];
    try {
      if (record.scope === many) await drain(layout, record);
      lapsed = lapsedRivals(layout, record);
      if (lapsed.length === 0) return record;
    } catch (error) {
      withdraw(record);
      throw error;
    }
    withdraw(record);
    for (const rival of lapsed) clearAway(layout, rival);
  }
}

/** The overlapping records, which have all lapsed. Throws on a living one. */
function lapsedRivals(layout: Layout, own: LockRecord): LockRecord[] {
  const wanted = new Set(own.names);
  return readRecords(layout).filter((record) => {
    const contested = record.file !== own.file && record.names.find((name) => wanted.has(name));
    if (contested && !hasLapsed(record))
      throw new Busy(contested, describeHolder(record), () => readProgress(layout, record.token));
    return contested;
  });
}

async function drain(layout: Layout, own: LockRecord): Promise<void> {
  for (const start = monotonicMs(); monotonicMs() - start < drainMs; ) {
    try {
      lapsedRivals(layout, own);
      return;
    } catch (error) {
      if (!(error instanceof Busy)) throw error;
      await sleep(1);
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
    for (const name of isLarge(lapsed.names) ? [] : lapsed.names) {
      const file = lockedFileOf(layout, name);
      const changed = statDirectory(file)?.ctimeMs;
      // One that is older than the record is another program's. File times lag the clock a little.
      if (changed === undefined || changed < timeOfToken(record.token) - 20) continue;
      if (Math.abs(wallClockMs() - changed) < graceMs) throw new Busy(name, describeHolder(record));
      removeDirectory(file);
    }
    removeFile(record.file);
  } finally {
    withdraw(own);
  }
}
