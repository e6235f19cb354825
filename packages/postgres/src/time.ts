import { setTimeout } from "node:timers/promises";

/** Milliseconds for measuring intervals. Timestamps and leases use the database's clock instead. */
export function monotonicMs(): number {
  return performance.now();
}

/** Waits for the work, but no longer than the timeout. The work is not cancelled. */
export async function waitAtMost(timeoutMs: number, work: Promise<unknown>): Promise<void> {
  await Promise.race([work, setTimeout(timeoutMs, undefined, { ref: false })]);
}
