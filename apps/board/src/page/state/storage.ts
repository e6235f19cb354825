import { effect, type Signal, signal } from "@preact/signals";

const { storageId } = document.documentElement.dataset;

/** A signal that survives a reload. Its value is the tab's own, unless `area` is `localStorage`. */
export function createStoredSignal<Value>(
  name: string,
  initial: Value,
  area: "sessionStorage" | "localStorage" = "sessionStorage",
): Signal<Value> {
  const key = `${storageId}:${name}`;
  const empty = JSON.stringify(initial);
  const stored = signal<Value>(JSON.parse(tryStorage(() => window[area].getItem(key)) ?? empty));
  effect(() => {
    const text = JSON.stringify(stored.value);
    tryStorage(() =>
      text === empty ? window[area].removeItem(key) : window[area].setItem(key, text),
    );
  });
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
