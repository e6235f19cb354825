import { type Clock, systemClock } from "../clock.js";
import { hasCode } from "../errors.js";

const retryDelayMs = 500;

/** Repeats a call for up to `retryForMs` while it throws an error that may pass. */
export async function withRetry<Value>(
  call: () => Promise<Value>,
  isTransient: (error: unknown) => boolean,
  retryForMs: number,
  clock: Clock = systemClock,
): Promise<Value> {
  const deadline = clock.now() + retryForMs;
  for (;;) {
    try {
      return await call();
    } catch (error) {
      if (!isTransient(error) || clock.now() >= deadline) throw error;
      await clock.sleep(retryDelayMs);
    }
  }
}

/** True for the errors of a store that is unreachable for now, as during a database restart. */
export function isStoreOutage(error: unknown): boolean {
  return hasCode(error, "storage_failed", "lock_timeout");
}
