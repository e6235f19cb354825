import { effect, type Signal, signal } from "@preact/signals";

export const token = new URLSearchParams(location.search).get("token") ?? "";

const signals = new Map<string, Signal<unknown>>();

/** A signal that is kept in the tab's session storage, so that a reload loses no input. */
export function getStoredSignal<Value>(name: string, initial: Value): Signal<Value> {
  // Another list may be served at this origin later, and must not see this one's drafts.
  const key = `${token.slice(0, 8)}:${name}`;
  const existing = signals.get(key);
  if (existing) return existing as Signal<Value>;

  const empty = JSON.stringify(initial);
  const stored = signal<Value>(JSON.parse(tryStorage(() => sessionStorage.getItem(key)) ?? empty));
  effect(() => {
    const text = JSON.stringify(stored.value);
    tryStorage(() =>
      text === empty ? sessionStorage.removeItem(key) : sessionStorage.setItem(key, text),
    );
  });
  signals.set(key, stored);
  return stored;
}

/** Storage can be full or disabled. The value then lives in memory only. */
function tryStorage<Result>(access: () => Result): Result | undefined {
  try {
    return access();
  } catch {
    return undefined;
  }
}
