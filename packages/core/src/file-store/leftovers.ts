import { existsSync, statSync } from "node:fs";
import path from "node:path";
import type { Problem } from "../store/contract.js";
import { wallClockMs } from "../time.js";
import { listFolder, removeFile } from "./disk.js";
import { type Layout, parseTaskFileName } from "./layout.js";
import { breakStaleLock } from "./locks/contention.js";
import { statDirectory } from "./locks/directories.js";
import { Locks } from "./locks/locks.js";
import { isStale, type LockName, readRecords, staleMs } from "./locks/records.js";
import { LockBusy } from "./retry.js";

/** Something that a process left behind. Without `repair`, a person must decide what to do. */
export interface Leftover {
  message: string;
  repair?: () => unknown;
}

/** Removes dead processes' locks, except those that it would have to wait for. */
export function breakStaleLocks(layout: Layout): void {
  for (const record of readRecords(layout).filter(isStale)) {
    try {
      breakStaleLock(layout, record);
    } catch (error) {
      if (!(error instanceof LockBusy)) throw error;
    }
  }
}

export function findLeftovers(layout: Layout, finishJournal: () => Promise<unknown>): Leftover[] {
  const records = readRecords(layout);
  const stale = records.filter(isStale);
  const leftovers = stale.map(
    (record): Leftover => ({
      message: `${record.file} is the lock of a process that has ended.`,
      repair: () => breakStaleLock(layout, record),
    }),
  );
  const isListHeld = records.some((record) => record.scope === "list" && !stale.includes(record));
  if (!isListHeld && existsSync(layout.journal)) {
    leftovers.push({
      message: `${layout.journal} is a change that was left unfinished.`,
      repair: finishJournal,
    });
  }
  for (const name of listFolder(layout.staging)) {
    const file = path.join(layout.staging, name);
    if (records.some(({ token }) => name.startsWith(token)) || !isOld(file)) continue;
    leftovers.push({
      message: `${file} is a write that was never committed.`,
      repair: () => removeFile(file),
    });
  }
  for (const name of listFolder(layout.folder)) {
    const file = path.join(layout.folder, name);
    const lock = parseLockName(name);
    if (lock !== undefined) {
      const isOnRecord = records.some(({ names }) => names.includes(lock));
      if (isOnRecord || !statDirectory(file.slice(0, -".lock".length)) || !isOld(file)) continue;
      leftovers.push({
        message: `${file} is a stale lock.`,
        repair: () => takeAndRelease(layout, lock),
      });
    } else if (!name.startsWith(".") && parseTaskFileName(name) === undefined) {
      leftovers.push({ message: `${file} is not a task file, and is ignored.` });
    } else if (!name.startsWith(".") && existsSync(path.join(layout.archive, name))) {
      leftovers.push({ message: `${file} is also in ${layout.archive}, where it is ignored.` });
    }
  }
  return leftovers;
}

export function toProblem({ message, repair }: Leftover, fix: boolean): Problem {
  return {
    kind: "leftover",
    message,
    fixable: repair !== undefined,
    fixed: fix && repair !== undefined,
  };
}

function parseLockName(name: string): LockName | undefined {
  if (name === ".lock.lock") return "list";
  return name.endsWith(".lock") ? parseTaskFileName(name.slice(0, -".lock".length)) : undefined;
}

function isOld(file: string): boolean {
  return wallClockMs() - (statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? Infinity) > staleMs;
}

async function takeAndRelease(layout: Layout, name: LockName): Promise<void> {
  const locks = new Locks(layout);
  layout.prepare();
  await (name === "list" ? locks.takeList() : locks.takeTasks([name]));
  await locks.release();
}
