import { setTimeout as delay } from "node:timers/promises";
import { maxTimerMs } from "@tasks/process/child";

/** Waits before a retry: `firstMs`, doubled with each attempt up to `maxMs`. An abort ends it. */
export async function backOff(
  attempt: number,
  { firstMs, maxMs, signal }: { firstMs: number; maxMs: number; signal?: AbortSignal },
): Promise<void> {
  await delay(Math.min(firstMs * 2 ** attempt, maxMs), undefined, { signal }).catch(() => {});
}

/** For changes that no event reports, such as the exit of a process that is not our child. */
export async function pollWhile(
  condition: () => boolean,
  intervalMs: number,
  timeoutMs = Number.POSITIVE_INFINITY,
): Promise<void> {
  for (let waitedMs = 0; waitedMs < timeoutMs && condition(); waitedMs += intervalMs) {
    await delay(intervalMs);
  }
}

/** Keeps a deadline that stands still, as in a paused run, from being checked in a tight loop. */
const minRecheckMs = 50;

/**
 * Calls `onDue` once `getRemainingMs` is zero or less. The deadline may move later meanwhile.
 * Returns a function that cancels the timer.
 */
export function setDeadline(getRemainingMs: () => number, onDue: () => void): () => void {
  const schedule = (minMs: number): NodeJS.Timeout =>
    setTimeout(check, Math.min(Math.max(getRemainingMs(), minMs), maxTimerMs));
  const check = (): void => {
    if (getRemainingMs() <= 0) onDue();
    else timer = schedule(minRecheckMs);
  };
  let timer = schedule(1);
  return () => clearTimeout(timer);
}
