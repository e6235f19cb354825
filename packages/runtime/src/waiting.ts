import { type FSWatcher, watch } from "node:fs";

/** `setTimeout` fires at once when given more than this. */
export const longestDelayMs = 2 ** 31 - 1;

/** Whether the promise settled in time. Leaves no timer behind. */
export function settlesWithin(promise: Promise<unknown>, milliseconds: number): Promise<boolean> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, Math.min(milliseconds, longestDelayMs), false);
    const settled = (): void => {
      clearTimeout(timer);
      resolve(true);
    };
    promise.then(settled, settled);
  });
}

/** Calls back when a folder changes, and every so often for what no event reports. */
export function watchFolder(folder: string, pollMs: number, onChange: () => void): () => void {
  let watcher: FSWatcher | undefined;
  const attach = (): void => {
    try {
      watcher ??= watch(folder, { persistent: false }, onChange).on("error", onChange);
    } catch {
      // The folder is not there yet, or the system is out of watches. The poll covers both.
    }
  };
  attach();
  const timer = setInterval(() => {
    attach();
    onChange();
  }, pollMs).unref();
  return () => {
    clearInterval(timer);
    watcher?.close();
  };
}

export interface WaitOptions {
  /** Default: no limit. */
  timeoutMs?: number;
  /** Ends the wait as a time-out would. */
  signal?: AbortSignal;
}

/** Looks again after each change, until it sees what it wants or time is up. Gives the last sight. */
export async function lookUntil<Sight>(
  subscribe: (onChange: () => void) => () => void,
  look: () => Promise<Sight>,
  isWanted: (sight: Sight) => boolean,
  { timeoutMs = Number.POSITIVE_INFINITY, signal }: WaitOptions,
): Promise<Sight> {
  // Usually there is no need to wait, and closing a watch takes the system milliseconds.
  const first = await look();
  if (isWanted(first)) return first;
  const deadline = performance.now() + timeoutMs;
  let wake = (): void => {};
  const onChange = (): void => wake();
  const unsubscribe = subscribe(onChange);
  signal?.addEventListener("abort", onChange);
  try {
    for (;;) {
      const changed = new Promise<void>((resolve) => {
        wake = resolve;
      });
      const sight = await look();
      const remainingMs = deadline - performance.now();
      if (isWanted(sight) || remainingMs <= 0 || signal?.aborted) return sight;
      await settlesWithin(changed, remainingMs);
    }
  } finally {
    unsubscribe();
    signal?.removeEventListener("abort", onChange);
  }
}
