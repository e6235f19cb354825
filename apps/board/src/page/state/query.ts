import { effect, type ReadonlySignal, signal } from "@preact/signals";
import { NetworkError } from "./api.js";
import { isLive } from "./connection.js";

export interface QueryResult<Value> {
  key: string;
  value?: Value;
  error?: string;
}

const throttleMs = 100;
const retryMs = 1000;

export function sleep(delayMs: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, delayMs));
}

/**
 * Keeps a result up to date. `getKey` says what to load, if anything. The query runs again when a
 * signal that `getKey` reads changes, and when the connection returns. Loads run one at a time
 * and are throttled, so that a busy list cannot flood the server. With `loadsOnce`, only a new key
 * causes a load.
 */
export function createQuery<Value>(
  getKey: () => string | undefined,
  load: (key: string) => Promise<Value>,
  { loadsOnce = false } = {},
): ReadonlySignal<QueryResult<Value> | undefined> {
  const result = signal<QueryResult<Value> | undefined>(undefined);
  let nextKey: string | undefined;
  let isLoading = false;
  let isWanted = false;

  async function loadUntilCurrent(): Promise<void> {
    isLoading = true;
    // Leave the effect first, so that it does not subscribe to the signals that `load` reads.
    await Promise.resolve();
    for (let key = nextKey; key !== undefined; key = nextKey) {
      nextKey = undefined;
      try {
        const value = await load(key);
        if (isWanted) result.value = { key, value };
      } catch (error) {
        if (error instanceof NetworkError) {
          // The last result stays on screen while the connection is down.
          nextKey ??= key;
          await sleep(retryMs);
        } else if (isWanted) {
          result.value = { key, error: (error as Error).message };
        }
      }
      await sleep(throttleMs);
    }
    isLoading = false;
  }

  effect(() => {
    const key = getKey();
    isWanted = key !== undefined;
    // A result that is not kept up to date would be old by the time it is wanted again.
    if (!isWanted) result.value = undefined;
    nextKey = isLive.value ? key : undefined;
    if (loadsOnce && nextKey === result.peek()?.key) nextKey = undefined;
    if (!isLoading && nextKey !== undefined) void loadUntilCurrent();
  });
  return result;
}
