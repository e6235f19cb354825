import { effect, type ReadonlySignal, signal } from "@preact/signals";

export interface Answer<Value> {
  /** What was asked. */
  key: string;
  value?: Value;
  error?: string;
}

const restMs = 100;

/**
 * An answer from the server that is kept up to date. `keyOf` says what to ask, if anything, and
 * each signal that it reads is a reason to ask again. One question is out at a time, with a rest
 * after it, so a busy list cannot swamp the server.
 */
export function keepAsking<Value>(
  keyOf: () => string | undefined,
  ask: (key: string) => Promise<Value>,
): ReadonlySignal<Answer<Value> | undefined> {
  const answer = signal<Answer<Value> | undefined>(undefined);
  let next: string | undefined;
  let isAsking = false;

  async function askUntilCurrent(): Promise<void> {
    isAsking = true;
    for (let key = next; key !== undefined; key = next) {
      next = undefined;
      try {
        answer.value = { key, value: await ask(key) };
      } catch (error) {
        answer.value = { key, error: (error as Error).message };
      }
      await new Promise((resolve) => setTimeout(resolve, restMs));
    }
    isAsking = false;
  }

  effect(() => {
    next = keyOf();
    if (!isAsking && next !== undefined) void askUntilCurrent();
  });
  return answer;
}
