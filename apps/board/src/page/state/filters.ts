import { batch, computed, signal } from "@preact/signals";
import type { Card } from "../../protocol.js";
import { keepAsking } from "./asking.js";
import { cards } from "./list.js";
import { get } from "./server.js";

export const search = signal("");
export const owner = signal("");
export const label = signal("");
export const priority = signal("");
export const onlyStuck = signal(false);

export const isFiltered = computed(() =>
  Boolean(search.value.trim() || owner.value || label.value || priority.value || onlyStuck.value),
);

export function clearFilters(): void {
  batch(() => {
    for (const filter of [search, owner, label, priority]) filter.value = "";
    onlyStuck.value = false;
  });
}

/** Whether it goes nowhere until a person or another agent steps in. */
export function isStuck({ stage }: Card): boolean {
  return stage === "on_hold" || stage === "abandoned";
}

// Cards hold no descriptions, notes or results, so the list itself does the searching.
export const found = keepAsking(
  () => (search.value.trim() && cards.value.length > 0 ? search.value.trim() : undefined),
  async (text) =>
    new Set(
      /^#\d+$/.test(text) ? [text.slice(1)] : [text, ...(await get<string[]>("search", { text }))],
    ),
);

export const matching = computed(() => {
  if (!isFiltered.value) return cards.value;
  const ids = search.value.trim() ? found.value?.value : undefined;
  const wanted = { owner: owner.value, label: label.value, priority: priority.value };
  const stuck = onlyStuck.value;
  return cards.value.filter(
    (card) =>
      (!ids || ids.has(card.id)) &&
      (!wanted.owner || card.owner === wanted.owner) &&
      (!wanted.label || card.labels?.includes(wanted.label)) &&
      (!wanted.priority || card.priority === Number(wanted.priority)) &&
      (!stuck || isStuck(card)),
  );
});
