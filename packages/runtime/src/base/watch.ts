import { type FSWatcher, watch } from "node:fs";
import { settlesWithin } from "@tasks/process/child";

/** Calls back when a folder changes, and also every `pollMs` for changes that raise no event. */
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

/** Reads a value after each change, until it is the wanted one or time is up. Returns the last. */
export async function watchUntil<Value>(
  subscribe: (onChange: () => void) => () => void,
  read: () => Promise<Value>,
  isWanted: (value: Value) => boolean,
  { timeoutMs = Number.POSITIVE_INFINITY, signal }: WaitOptions,
): Promise<Value> {
  // Usually there is no need to wait, and closing a watcher costs milliseconds.
  const first = await read();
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
      const value = await read();
      const remainingMs = deadline - performance.now();
      if (isWanted(value) || remainingMs <= 0 || signal?.aborted) return value;
      await settlesWithin(changed, remainingMs);
    }
  } finally {
    unsubscribe();
    signal?.removeEventListener("abort", onChange);
  }
}
