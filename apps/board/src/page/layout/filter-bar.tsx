import { computed } from "@preact/signals";
import type { JSX } from "preact";
import { capitalize, formatCount, formatNumber } from "../components/format.js";
import { Icon } from "../components/icon.js";
import { focusMatch } from "../graph/graph-state.js";
import { clearRunSearch, matchingRuns, runSearch } from "../runs/run-list.js";
import {
  clearFilters,
  filters,
  isFiltered,
  isSearching,
  matchingCards,
  searchedId,
  searchResult,
  searchText,
  setFilter,
} from "../state/filters.js";
import { cards, runs } from "../state/list.js";
import { plans } from "../state/plans.js";
import { type FilterName, linkToTask, setParams, view } from "../state/route.js";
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
  const planIds = [...new Set([...plans.value.keys(), filters.plan.value])].filter(Boolean);
  return {
    owners: [...owners].sort(),
    labels: [...labels].sort(),
    planIds,
    planNames: planIds.map((id) => `#${id} ${plans.value.get(id)?.card.subject ?? ""}`),
  };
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

interface SearchBoxProps {
  label: string;
  value: string;
  onInput: (text: string) => void;
  onEnter?: (event: KeyboardEvent) => void;
}

function SearchBox({ label, value, onInput, onEnter }: SearchBoxProps): JSX.Element {
  return (
    <div class="search">
      <Icon name="search" />
      <input
        type="search"
        aria-label={label}
        aria-keyshortcuts="/"
        placeholder={label}
        maxLength={500}
        value={value}
        onInput={({ currentTarget }) => onInput(currentTarget.value)}
        onKeyDown={(event) => event.key === "Enter" && !event.isComposing && onEnter?.(event)}
      />
      <kbd>/</kbd>
    </div>
  );
}

/** `status` is empty when nothing is filtered. */
function Summary({ status, onClear }: { status: string; onClear: () => void }): JSX.Element {
  return (
    <>
      <p class="faint" role="status">
        {status}
      </p>
      {status && (
        <button type="button" class="quiet" onClick={onClear}>
          Clear
        </button>
      )}
    </>
  );
}

function RunFilters(): JSX.Element {
  const status = `${formatNumber(matchingRuns.value.length)} of ${formatCount(runs.value.items.size, "run")}`;
  return (
    <>
      <SearchBox
        label="Search runs"
        value={runSearch.value}
        onInput={(text) => setParams({ runSearch: text })}
      />
      <Summary status={runSearch.value && status} onClear={clearRunSearch} />
    </>
  );
}

/** Enter opens the task whose id is in the box. Otherwise, in the graph, it goes to the next match. */
function submitSearch({ shiftKey }: KeyboardEvent): void {
  const id = /^#(\d+)$/.exec(searchText.value)?.[1] ?? namedId.value;
  if (id) location.hash = linkToTask(id);
  else if (view.value === "graph") focusMatch(shiftKey ? -1 : 1);
}

const namedId = computed(() => searchedId.value ?? searchResult.value?.value?.archived?.id);

function describeMatches(): string {
  if (isSearching.value) return "Searching…";
  return `${formatNumber(matchingCards.value.length)} of ${formatCount(cards.value.length, "task")}`;
}

function TaskFilters(): JSX.Element {
  return (
    <>
      <SearchBox
        label="Search tasks"
        value={filters.search.value}
        onInput={(text) => setFilter("search", text)}
        onEnter={submitSearch}
      />
      <div class="filter-menus">
        <FilterMenu name="plan" values={options.value.planIds} names={options.value.planNames} />
        <FilterMenu name="owner" values={options.value.owners} />
        <FilterMenu name="label" values={options.value.labels} />
        <FilterMenu name="priority" values={Object.keys(priorityNames)} names={priorityNames} />
      </div>
      <Summary status={isFiltered.value ? describeMatches() : ""} onClear={clearFilters} />
      {namedId.value && (
        <a class="button" href={linkToTask(namedId.value)}>
          Open #{namedId.value}
        </a>
      )}
      {view.value === "graph" && isFiltered.value && matchingCards.value.length > 1 && (
        <>
          <button type="button" onClick={() => focusMatch(-1)}>
            Previous match
          </button>
          <button type="button" onClick={() => focusMatch(1)}>
            Next match
          </button>
        </>
      )}
    </>
  );
}

export function FilterBar(): JSX.Element {
  return (
    <search class="filters">{view.value === "runs" ? <RunFilters /> : <TaskFilters />}</search>
  );
}
