import { computed } from "@preact/signals";
import type { JSX } from "preact";
import { capitalize, formatCount, formatNumber } from "../components/format.js";
import { Icon } from "../components/icon.js";
import { matchingRuns } from "../runs/run-list.js";
import {
  clearFilters,
  filters,
  isFiltered,
  matchingCards,
  searchedId,
  searchText,
  setFilter,
} from "../state/filters.js";
import { cards, runs } from "../state/list.js";
import { type FilterName, linkToTask, view } from "../state/route.js";
import { priorityNames } from "../state/stages.js";

const options = computed(() => {
  const [owners, labels] = [new Set<string>(), new Set<string>()];
  for (const card of cards.value) {
    if (card.owner) owners.add(card.owner);
    for (const name of card.labels ?? []) labels.add(name);
  }
  // The selected option stays in the menu, even when no task has it any more.
  if (filters.owner.value) owners.add(filters.owner.value);
  if (filters.label.value) labels.add(filters.label.value);
  return { owners: [...owners].sort(), labels: [...labels].sort() };
});

interface FilterMenuProps {
  name: FilterName;
  values: string[];
  names?: string[];
}

function FilterMenu({ name, values, names = values }: FilterMenuProps): JSX.Element | null {
  if (values.length === 0) return null;
  const selected = filters[name].value;
  return (
    <select
      aria-label={capitalize(name)}
      class={selected ? "active" : ""}
      value={selected}
      onChange={({ currentTarget }) => setFilter(name, currentTarget.value)}
    >
      <option value="">Any {name}</option>
      {values.map((value, position) => (
        <option key={value} value={value}>
          {names[position]}
        </option>
      ))}
    </select>
  );
}

function TaskFilters(): JSX.Element {
  return (
    <div class="filter-menus">
      <FilterMenu name="owner" values={options.value.owners} />
      <FilterMenu name="label" values={options.value.labels} />
      <FilterMenu name="priority" values={Object.keys(priorityNames)} names={priorityNames} />
    </div>
  );
}

export function FilterBar(): JSX.Element {
  const isRuns = view.value === "runs";
  const noun = isRuns ? "run" : "task";
  const hasFilter = isRuns ? searchText.value !== "" : isFiltered.value;
  const [shown, total] = isRuns
    ? [matchingRuns.value.length, runs.value.items.size]
    : [matchingCards.value.length, cards.value.length];
  return (
    <search class="filters">
      <div class="search">
        <Icon name="search" />
        <input
          type="search"
          aria-label={`Search ${noun}s`}
          aria-keyshortcuts="/"
          placeholder={`Search ${noun}s`}
          maxLength={500}
          value={filters.search.value}
          onInput={({ currentTarget }) => setFilter("search", currentTarget.value)}
        />
        <kbd>/</kbd>
      </div>
      {!isRuns && <TaskFilters />}
      <p class="faint" role="status">
        {hasFilter && `${formatNumber(shown)} of ${formatCount(total, noun)}`}
      </p>
      {!isRuns && searchedId.value && (
        <a class="button" href={linkToTask(searchedId.value)}>
          Open #{searchedId.value}
        </a>
      )}
      {hasFilter && (
        <button type="button" class="quiet" onClick={clearFilters}>
          Clear
        </button>
      )}
    </search>
  );
}
