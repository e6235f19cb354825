import { setTimeout as delay } from "node:timers/promises";

/** The worker's source of time, for pauses, back-off and durations. Tests can replace it. */
export interface Clock {
  /** Milliseconds since 1970. */
  now(): number;
  /** Resolves after the delay, or as soon as the signal is aborted. */
  sleep(milliseconds: number, signal?: AbortSignal): Promise<void>;
}

export const systemClock: Clock = {
  now: () => Date.now(),
  async sleep(milliseconds, signal) {
    // A timer stands still while a laptop sleeps, so a long wait checks the time as it goes.
    const end = Date.now() + milliseconds;
    for (let left = milliseconds; left > 0 && !signal?.aborted; left = end - Date.now()) {
      await delay(Math.min(left, 30_000), undefined, { signal }).catch(() => {});
    }
  },
};
