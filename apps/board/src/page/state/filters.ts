import { computed } from "@preact/signals";
import type { SearchResult } from "../../protocol.js";
import { get } from "./api.js";
import { cards, tasks } from "./list.js";
import { createQuery } from "./query.js";
import { type FilterName, filterNames, setParams, watchParam } from "./route.js";

export const filters = {
  search: watchParam("search"),
  plan: watchParam("plan"),
  owner: watchParam("owner"),
  label: watchParam("label"),
  priority: watchParam("priority"),
};

export const searchText = computed(() => filters.search.value.trim());
export const isFiltered = computed(() => filterNames.some((name) => filters[name].value.trim()));

/** The chosen column and the graph's centre are reset, so that the view moves to the matches. */
function setFilters(values: Partial<Record<FilterName, string>>): void {
  setParams({ ...values, column: "", focus: "" });
}

export function setFilter(name: FilterName, value: string): void {
  setFilters({ [name]: value });
}

export function clearFilters(): void {
  setFilters(Object.fromEntries(filterNames.map((name) => [name, ""])));
}

/** The task whose id is in the search box, with or without `#`. */
export const searchedId = computed(() => {
  const id = /^#?(\d+)$/.exec(searchText.value)?.[1];
  return id && tasks.value.items.has(id) ? id : undefined;
});

// The server searches, with the same code as `tasks list --search`.
const searchQuery = createQuery(
  () => (searchText.value && tasks.value.isLoaded ? searchText.value : undefined),
  (text) => get<SearchResult>("search", { text }),
);

/** Undefined until the server has answered for the text that is in the box. */
export const searchResult = computed(() =>
  searchQuery.value?.key === searchText.value ? searchQuery.value : undefined,
);
export const isSearching = computed(() => searchText.value !== "" && !searchResult.value);

export const matchingCards = computed(() => {
  if (!isFiltered.value) return cards.value;
  const ids = searchText.value ? new Set(searchResult.value?.value?.ids) : undefined;
  const [plan, owner, label, priority] = [
    filters.plan.value,
    filters.owner.value,
    filters.label.value,
    filters.priority.value,
  ];
  return cards.value.filter(
    (card) =>
      (!ids || ids.has(card.id)) &&
      (!plan || card.plan === plan) &&
      (!owner || card.owner === owner) &&
      (!label || card.labels?.includes(label)) &&
      (!priority || card.priority === Number(priority)),
  );
});
