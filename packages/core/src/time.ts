/** The time of day, for timestamps and for comparing with file times. */
export function wallClockMs(): number {
  return Date.now();
}

/** Milliseconds for measuring intervals. Unlike the time of day, it never jumps. */
export function monotonicMs(): number {
  // Not `performance.now()`, whose first use loads a dozen of Node's modules.
  return process.uptime() * 1000;
}

export function toIsoTime(milliseconds: number): string {
  return new Date(milliseconds).toISOString();
}

export function sleep(delayMs: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, delayMs));
}

export function yieldToEventLoop(): Promise<void> {
  return new Promise((resolve) => setImmediate(resolve));
}

/** Call it in a long loop under a lock, so that the timers that refresh the lock can run. */
export function yieldPeriodically(step: number): Promise<void> | undefined {
  return step % 512 === 511 ? yieldToEventLoop() : undefined;
}
