import { monotonicMs, sleep, wallClockMs } from "../../time.js";
import { removeFile, uniqueToken } from "../disk.js";
import type { Layout } from "../layout.js";
import { readProgress } from "../progress.js";
import { LockBusy } from "../retry.js";
import { discardStaged } from "../staging.js";
import { getLockedFile, removeDirectory, statDirectory } from "./directories.js";
import {
  createLockRecord,
  describeHolder,
  getTokenTime,
  isLarge,
  isStale,
  type LockName,
  type LockRecord,
  many,
  readRecords,
  removeLockRecord,
  revoke,
} from "./records.js";

/** A directory this new may be Claude Code's, created after the recorded holder died. */
const graceMs = 250;
/** How long a change to many tasks keeps its record while it waits for small changes to finish. */
const drainMs = 50;

/**
 * Acquires the locks among our own processes, breaking those of dead holders. Throws `LockBusy`.
 */
export async function acquire(
  layout: Layout,
  names: LockName[],
  token: string,
): Promise<LockRecord> {
  for (;;) {
    const record = createLockRecord(layout, names, token);
    let stale: LockRecord[];
    try {
      if (record.scope === many) await waitForSmallChanges(layout, record);
      stale = findStaleOverlaps(layout, record);
      if (stale.length === 0) return record;
    } catch (error) {
      removeLockRecord(record);
      throw error;
    }
    removeLockRecord(record);
    for (const other of stale) breakStaleLock(layout, other);
  }
}

/** Returns the overlapping records, which are all stale. Throws `LockBusy` if one is live. */
function findStaleOverlaps(layout: Layout, own: LockRecord): LockRecord[] {
  const wanted = new Set(own.names);
  return readRecords(layout).filter((record) => {
    const contested = record.file !== own.file && record.names.find((name) => wanted.has(name));
    if (contested && !isStale(record))
      throw new LockBusy(contested, describeHolder(record), () =>
        readProgress(layout, record.token),
      );
    return contested;
  });
}

async function waitForSmallChanges(layout: Layout, own: LockRecord): Promise<void> {
  for (const start = monotonicMs(); monotonicMs() - start < drainMs; ) {
    try {
      findStaleOverlaps(layout, own);
      return;
    } catch (error) {
      if (!(error instanceof LockBusy)) throw error;
      await sleep(1);
    }
  }
}

/**
 * Removes what a dead holder left. It holds a record for the same locks meanwhile, so only one
 * process does this at a time.
 */
export function breakStaleLock(layout: Layout, stale: LockRecord): void {
  const own = createLockRecord(layout, stale.names, uniqueToken());
  try {
    findStaleOverlaps(layout, own);
    // Looked up again, since another process may have revoked or removed it meanwhile.
    const found = readRecords(layout).find(
      ({ token, scope }) => token === stale.token && scope === stale.scope,
    );
    const record = found && revoke(layout, found);
    if (!record) return;
    discardStaged(layout, record.token);
    for (const name of isLarge(stale.names) ? [] : stale.names) {
      const file = getLockedFile(layout, name);
      const changed = statDirectory(file)?.ctimeMs;
      // One that is older than the record is another program's. File times lag the clock a little.
      if (changed === undefined || changed < getTokenTime(record.token) - 20) continue;
      if (Math.abs(wallClockMs() - changed) < graceMs)
        throw new LockBusy(name, describeHolder(record));
      removeDirectory(file);
    }
    removeFile(record.file);
  } finally {
    removeLockRecord(own);
  }
}
