import { TaskError } from "../../errors.js";
import { asStorageError } from "../disk.js";
import type { Layout } from "../layout.js";
import { Locks } from "./locks.js";
import { Busy } from "./rivals.js";

/** Repeats an attempt until it meets no lock. It is told the locks that it has met so far. */
export async function untilUnlocked<Value>(
  attempt: (lockedByOthers: ReadonlySet<string>) => Promise<Value>,
  timeoutMs = 15_000,
): Promise<Value> {
  const lockedByOthers = new Set<string>();
  let deadline: number | undefined;
  for (let pauseMs = 2; ; pauseMs = Math.min(pauseMs * 1.5, 40)) {
    try {
      return await attempt(lockedByOthers);
    } catch (error) {
      if (!(error instanceof Busy)) throw error;
      deadline ??= performance.now() + timeoutMs;
      if (performance.now() > deadline) {
        const outcome = `gave up after ${timeoutMs / 1000} s. Nothing was changed.`;
        throw new TaskError("lock_timeout", `${error.message}; ${outcome}`);
      }
      // A claim that meets a lock for the first time goes straight on to another task.
      if (!lockedByOthers.has(error.lock)) lockedByOthers.add(error.lock);
      else await new Promise((resolve) => setTimeout(resolve, Math.random() * pauseMs));
    }
  }
}

/** For work on the folder that is not a change to tasks. */
export function underListLock(layout: Layout, work: () => void): Promise<void> {
  return untilUnlocked(async () => {
    const locks = new Locks(layout);
    try {
      layout.prepare();
      await locks.takeList();
      work();
    } catch (error) {
      throw asStorageError(error, layout.folder);
    } finally {
      await locks.release();
    }
  });
}
