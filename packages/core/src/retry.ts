import { monotonicMs, sleep } from "./time.js";

export interface RetryOptions {
  /** Whether the call may succeed if it is repeated. */
  isTransient: (error: unknown) => boolean;
  /** How long to keep trying, counted from the first failure. */
  timeoutMs: number;
  clock?: { now(): number; sleep(milliseconds: number): Promise<void> };
}

const maxDelayMs = 400;

/** Repeats a call after transient errors, with exponential back-off and jitter. */
export async function withRetry<Value>(
  attempt: (earlierFailures: number) => Promise<Value>,
  { isTransient, timeoutMs, clock = { now: monotonicMs, sleep } }: RetryOptions,
): Promise<Value> {
  let deadline: number | undefined;
  for (let failures = 0; ; failures++) {
    try {
      return await attempt(failures);
    } catch (error) {
      deadline ??= clock.now() + timeoutMs;
      if (!isTransient(error) || clock.now() >= deadline) throw error;
      await clock.sleep(Math.min(10 * 2 ** failures, maxDelayMs) * (0.5 + Math.random()));
    }
  }
}
