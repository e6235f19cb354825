import { computed, type Signal, signal } from "@preact/signals";
import type { Card, Delta, ListEvents, RunRow } from "../../protocol.js";
import { type Connection, follow } from "./server.js";

interface Mirror<Item> {
  isLoaded: boolean;
  items: ReadonlyMap<string, Item>;
  warnings: string[];
}

function mirror<Item>(): Signal<Mirror<Item>> {
  return signal<Mirror<Item>>({ isLoaded: false, items: new Map(), warnings: [] });
}

function apply<Item extends { id: string }>(to: Signal<Mirror<Item>>, delta: Delta<Item>): void {
  const items = new Map(delta.isWhole ? [] : to.value.items);
  for (const id of delta.removed) items.delete(id);
  for (const item of delta.changed) items.set(item.id, item);
  to.value = { isLoaded: true, items, warnings: delta.warnings };
}

export const about = signal<ListEvents["about"] | undefined>(undefined);
export const connection = signal<Connection>("connecting");
export const tasks = mirror<Card>();
export const runs = mirror<RunRow>();

export const cards = computed(() => [...tasks.value.items.values()]);

export const taskOfRun = computed(
  () => new Map(cards.value.flatMap((card) => card.runs?.map((run) => [run, card] as const) ?? [])),
);

export function followList(): void {
  follow<ListEvents>(
    "events",
    {
      about: (value) => {
        about.value = value;
      },
      tasks: (delta) => apply(tasks, delta),
      runs: (delta) => apply(runs, delta),
    },
    (state) => {
      connection.value = state;
    },
  );
}
