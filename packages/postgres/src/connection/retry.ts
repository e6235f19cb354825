import { monotonicMs, sleep } from "../time.js";
import { TransientError } from "./errors.js";

/** Another writer changed what an operation read, so the operation must run again. */
export class WriteConflict extends Error {}

/** How many earlier attempts failed, by cause. */
export interface Failures {
  conflicts: number;
  outages: number;
}

/**
 * The package's one retry loop. A conflict is retried at once. An outage is retried with
 * exponential back-off, until `timeoutMs` after the first.
 */
export async function withRetry<Value>(
  attempt: (failures: Failures) => Promise<Value>,
  timeoutMs: number,
  isCancelled: () => boolean,
): Promise<Value> {
  const failures = { conflicts: 0, outages: 0 };
  let deadline: number | undefined;
  for (;;) {
    try {
      return await attempt(failures);
    } catch (error) {
      if (error instanceof WriteConflict) {
        failures.conflicts++;
        continue;
      }
      deadline ??= monotonicMs() + timeoutMs;
      if (!(error instanceof TransientError) || isCancelled() || monotonicMs() >= deadline)
        throw error;
      await sleep(Math.min(10 * 2 ** failures.outages++, 400) * (0.5 + Math.random()));
    }
  }
}
