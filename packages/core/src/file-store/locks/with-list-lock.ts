import { toStorageError } from "../disk.js";
import type { Layout } from "../layout.js";
import { retryWhileLocked } from "../retry.js";
import { Locks } from "./locks.js";

/** For work on a list's folder that is not a change to its tasks. */
export function withListLock(layout: Layout, work: (locks: Locks) => unknown): Promise<void> {
  return retryWhileLocked(async () => {
    const locks = new Locks(layout);
    try {
      layout.prepare();
      await locks.takeList();
      await work(locks);
    } catch (error) {
      throw toStorageError(error, layout.folder);
    } finally {
      await locks.release();
    }
  });
}
