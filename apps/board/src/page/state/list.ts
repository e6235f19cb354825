import { computed, type Signal, signal } from "@preact/signals";
import type { Card, Delta, RunRow, ServerEvents, WorkerRow } from "../../protocol.js";
import { connect } from "./connection.js";

/** The page's copy of the server's tasks or runs. */
interface Collection<Item> {
  isLoaded: boolean;
  items: ReadonlyMap<string, Item>;
  warnings: string[];
}

function createCollection<Item>(): Signal<Collection<Item>> {
  return signal<Collection<Item>>({ isLoaded: false, items: new Map(), warnings: [] });
}

function applyDelta<Item extends { id: string }>(
  collection: Signal<Collection<Item>>,
  delta: Delta<Item>,
): void {
  const items = new Map(delta.isSnapshot ? [] : collection.value.items);
  for (const id of delta.removed) items.delete(id);
  for (const item of delta.changed) items.set(item.id, item);
  collection.value = { isLoaded: true, items, warnings: delta.warnings };
}

export const about = signal<ServerEvents["about"] | undefined>(undefined);
export const tasks = createCollection<Card>();
export const runs = createCollection<RunRow>();
export const workers = signal<WorkerRow[]>([]);

export const cards = computed(() => [...tasks.value.items.values()]);

export const taskByRun = computed(
  () => new Map(cards.value.flatMap((card) => card.runs?.map((run) => [run, card] as const) ?? [])),
);

/** What the agent of a task in progress last did, if its run is on this machine. */
export function getActivity(card: Card): string | undefined {
  if (card.stage !== "in_progress") return undefined;
  const run = runs.value.items.get(card.runs?.at(-1) ?? "");
  return (run && !run.hasEnded ? run.progress?.activity : undefined) ?? card.activeForm;
}

export function startSync(): void {
  connect({
    about: (value) => {
      about.value = value;
    },
    tasks: (delta) => applyDelta(tasks, delta),
    runs: (delta) => applyDelta(runs, delta),
    heartbeat: (value) => {
      workers.value = value.workers;
    },
  });
}
