import { computed, type Signal } from "@preact/signals";
import type { JSX } from "preact";
import { Icon } from "../parts/icon.js";
import { counted, number } from "../parts/words.js";
import { matchingRuns } from "../runs/run-list.js";
import {
  clearFilters,
  isFiltered,
  isStuck,
  label,
  matching,
  onlyStuck,
  owner,
  priority,
  search,
} from "../state/filters.js";
import { cards, runs } from "../state/list.js";
import { view } from "../state/place.js";
import { priorityNames } from "../state/stages.js";

const choices = computed(() => {
  const [owners, labels] = [new Set<string>(), new Set<string>()];
  for (const card of cards.value) {
    if (card.owner) owners.add(card.owner);
    for (const name of card.labels ?? []) labels.add(name);
  }
  // What is chosen stays on offer, even when no task has it any more.
  if (owner.value) owners.add(owner.value);
  if (label.value) labels.add(label.value);
  return { owners: [...owners].sort(), labels: [...labels].sort() };
});

interface ChoiceProps {
  name: string;
  filter: Signal<string>;
  values: string[];
  names?: string[];
}

function Choice({ name, filter, values, names = values }: ChoiceProps): JSX.Element | null {
  if (values.length === 0) return null;
  return (
    <select
      aria-label={name}
      class={filter.value ? "chosen" : ""}
      value={filter.value}
      onChange={({ currentTarget }) => {
        filter.value = currentTarget.value;
      }}
    >
      <option value="">Any {name.toLowerCase()}</option>
      {values.map((value, position) => (
        <option key={value} value={value}>
          {names[position]}
        </option>
      ))}
    </select>
  );
}

function TaskFilters(): JSX.Element {
  const stuck = cards.value.filter(isStuck).length;
  return (
    <>
      <div class="choices">
        <Choice name="Owner" filter={owner} values={choices.value.owners} />
        <Choice name="Label" filter={label} values={choices.value.labels} />
        <Choice
          name="Priority"
          filter={priority}
          values={Object.keys(priorityNames)}
          names={priorityNames}
        />
      </div>
      {(stuck > 0 || onlyStuck.value) && (
        <button
          type="button"
          title="Tasks that are on hold or abandoned"
          aria-pressed={onlyStuck.value}
          onClick={() => {
            onlyStuck.value = !onlyStuck.value;
          }}
        >
          <Icon name="abandoned" />
          Needs attention <span class="count">{number(stuck)}</span>
        </button>
      )}
    </>
  );
}

export function FilterBar(): JSX.Element {
  const isRuns = view.value === "runs";
  const noun = isRuns ? "run" : "task";
  const isNarrowed = isRuns ? search.value.trim() !== "" : isFiltered.value;
  const [shown, total] = isRuns
    ? [matchingRuns.value.length, runs.value.items.size]
    : [matching.value.length, cards.value.length];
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
          value={search.value}
          onInput={({ currentTarget }) => {
            search.value = currentTarget.value;
          }}
        />
        <kbd>/</kbd>
      </div>
      {!isRuns && <TaskFilters />}
      <p class="faint" role="status">
        {isNarrowed && `${number(shown)} of ${counted(total, noun)}`}
      </p>
      {isNarrowed && (
        <button type="button" class="quiet" onClick={clearFilters}>
          Clear
        </button>
      )}
    </search>
  );
}
