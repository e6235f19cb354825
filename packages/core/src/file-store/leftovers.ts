import { existsSync, statSync } from "node:fs";
import path from "node:path";
import type { Problem } from "../store/contract.js";
import { wallClockMs } from "../time.js";
import { namesIn, removeFile } from "./disk.js";
import { idOfFile, type Layout } from "./layout.js";
import { statDirectory } from "./locks/directories.js";
import { Locks } from "./locks/locks.js";
import { hasLapsed, type LockName, readRecords, staleMs } from "./locks/records.js";
import { clearAway } from "./locks/rivals.js";
import { Busy } from "./retry.js";

/** Something that a process left behind. Without `mend`, only a person can say what to do. */
export interface Leftover {
  message: string;
  mend?: () => unknown;
}

/** Clears dead processes' locks, as far as that needs no waiting. */
export function clearLapsedLocks(layout: Layout): void {
  for (const record of readRecords(layout).filter(hasLapsed)) {
    try {
      clearAway(layout, record);
    } catch (error) {
      if (!(error instanceof Busy)) throw error;
    }
  }
}

export function findLeftovers(layout: Layout, finishIntent: () => Promise<unknown>): Leftover[] {
  const records = readRecords(layout);
  const lapsed = records.filter(hasLapsed);
  const leftovers = lapsed.map(
    (record): Leftover => ({
      message: `${record.file} is the lock of a process that has ended.`,
      mend: () => clearAway(layout, record),
    }),
  );
  const isListHeld = records.some((record) => record.scope === "list" && !lapsed.includes(record));
  if (!isListHeld && existsSync(layout.intent)) {
    leftovers.push({
      message: `${layout.intent} is a change that was left unfinished.`,
      mend: finishIntent,
    });
  }
  for (const name of namesIn(layout.staging)) {
    const file = path.join(layout.staging, name);
    if (records.some(({ token }) => name.startsWith(token)) || !isOld(file)) continue;
    leftovers.push({
      message: `${file} is a write that was never committed.`,
      mend: () => removeFile(file),
    });
  }
  for (const name of namesIn(layout.folder)) {
    const file = path.join(layout.folder, name);
    const lock = lockOf(name);
    if (lock !== undefined) {
      const isOnRecord = records.some(({ names }) => names.includes(lock));
      if (isOnRecord || !statDirectory(file.slice(0, -".lock".length)) || !isOld(file)) continue;
      leftovers.push({
        message: `${file} is a stale lock.`,
        mend: () => takeAndRelease(layout, lock),
      });
    } else if (!name.startsWith(".") && idOfFile(name) === undefined) {
      leftovers.push({ message: `${file} is not a task file, and is ignored.` });
    } else if (!name.startsWith(".") && existsSync(path.join(layout.archive, name))) {
      leftovers.push({ message: `${file} is also in ${layout.archive}, where it is ignored.` });
    }
  }
  return leftovers;
}

export function asProblem({ message, mend }: Leftover, fix: boolean): Problem {
  return {
    kind: "leftover",
    message,
    fixable: mend !== undefined,
    fixed: fix && mend !== undefined,
  };
}

function lockOf(name: string): LockName | undefined {
  if (name === ".lock.lock") return "list";
  return name.endsWith(".lock") ? idOfFile(name.slice(0, -".lock".length)) : undefined;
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
