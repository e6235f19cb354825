import { TaskError } from "../errors.js";
import { monotonicMs, sleep } from "../time.js";

/** A lock is held by another process, or was lost. Release all locks, then try again later. */
export class LockBusy extends Error {
  /** `list`, or a task's id. */
  readonly lock: string;
  readonly readProgress?: () => string | undefined;

  constructor(lock: string, holder: string, readProgress?: () => string | undefined) {
    super(`${lock === "list" ? "The list" : `Task #${lock}`} is locked by ${holder}`);
    this.lock = lock;
    this.readProgress = readProgress;
  }
}

/** What an operation read is out of date. Keep the locks, and run it again at once. */
export class StaleRead extends Error {}

export interface LockWaitOptions {
  /** How long to wait for a lock whose holder makes no progress. */
  timeoutMs?: number;
  onWait?: (message: string) => void;
}

const maxBackoffMs = 40;
const firstWaitReportMs = 2000;
const waitReportIntervalMs = 5000;

/** Repeats an attempt until it gets its locks, and tells it which ones have been busy so far. */
export async function retryWhileLocked<Value>(
  attempt: (busyLocks: ReadonlySet<string>) => Promise<Value>,
  { timeoutMs = 15_000, onWait }: LockWaitOptions = {},
): Promise<Value> {
  const busyLocks = new Set<string>();
  let deadline: number | undefined;
  let nextReportAt: number | undefined;
  let lastProgress: string | undefined;
  for (let backoffMs = 2; ; ) {
    try {
      return await attempt(busyLocks);
    } catch (error) {
      if (error instanceof StaleRead) continue;
      if (!(error instanceof LockBusy)) throw error;
      const now = monotonicMs();
      const progress = error.readProgress?.() ?? lastProgress;
      if (deadline === undefined || progress !== lastProgress) deadline = now + timeoutMs;
      nextReportAt ??= now + firstWaitReportMs;
      if (progress !== lastProgress && now >= nextReportAt) {
        onWait?.(`${error.message}: ${progress}. Waiting for it to finish.`);
        nextReportAt = now + waitReportIntervalMs;
      }
      lastProgress = progress;
      if (now > deadline) {
        const outcome = `gave up after ${timeoutMs / 1000} s. Nothing was changed.`;
        throw new TaskError("lock_timeout", `${error.message}; ${outcome}`);
      }
      // The first time a lock is busy there is no wait, because a claim can try another task.
      if (busyLocks.has(error.lock)) await sleep(Math.random() * backoffMs);
      busyLocks.add(error.lock);
      backoffMs = Math.min(backoffMs * 1.5, maxBackoffMs);
    }
  }
}
