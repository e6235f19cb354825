import type { Delta } from "../protocol.js";

/** Items as they change. One that has not changed is the same object as the last time. */
export interface Source<Item> {
  subscribe: (listener: () => void) => () => void;
  /** Undefined until they have been read once. */
  current: () => { items: readonly Item[]; warnings: string[] } | undefined;
}

/** Sends everything, and then what changes. Changes during a send go out together after it. */
export function sendDeltas<Item extends { id: string }, Shown>(
  source: Source<Item>,
  show: (item: Item) => Shown,
  send: (delta: Delta<Shown>) => Promise<void>,
  signal: AbortSignal,
): void {
  let sent: Map<string, Item> | undefined;
  let queue = Promise.resolve();
  let isQueued = false;

  async function catchUp(): Promise<void> {
    isQueued = false;
    const current = source.current();
    if (!current || signal.aborted) return;
    const { items, warnings } = current;
    const before = sent;
    const after = new Map<string, Item>();
    for (const item of items) after.set(item.id, item);
    sent = after;
    await send({
      isWhole: !before,
      changed: items.filter((item) => before?.get(item.id) !== item).map(show),
      removed: [...(before?.keys() ?? [])].filter((id) => !after.has(id)),
      warnings,
    });
  }

  function onChange(): void {
    if (!isQueued) queue = queue.then(catchUp);
    isQueued = true;
  }

  signal.addEventListener("abort", source.subscribe(onChange));
  onChange();
}
