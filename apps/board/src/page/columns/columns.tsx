import { computed, effect, signal } from "@preact/signals";
import type { JSX } from "preact";
import type { Card } from "../../protocol.js";
import { usePreservedFocus } from "../components/focus.js";
import { formatNumber } from "../components/format.js";
import { Icon } from "../components/icon.js";
import { PagedList } from "../components/paged-list.js";
import { filters, isFiltered, isSearching, matchingCards } from "../state/filters.js";
import { tasks } from "../state/list.js";
import { filterNames, selectedTask, setParams, watchParam } from "../state/route.js";
import { attentionNames, type Column, columnNames, columns, getColumn } from "../state/stages.js";
import { TaskCard } from "./task-card.js";
import { WorkerCards, workerCardCount } from "./worker-cards.js";

const emptyMessages: Partial<Record<Column, string>> = {
  blocked: "Nothing is blocked",
  ready: "Nothing is ready",
  in_progress: "Nobody is working",
  completed: "Nothing is done yet",
};

const attentionOrder = Object.keys(attentionNames);

function compareByUrgency(a: Card, b: Card): number {
  return (
    attentionOrder.indexOf(a.attention ?? "") - attentionOrder.indexOf(b.attention ?? "") ||
    a.priority - b.priority ||
    Number(a.id) - Number(b.id)
  );
}

function compareNewestFirst(a: Card, b: Card): number {
  const [first, second] = [a.completedAt ?? "", b.completedAt ?? ""];
  return first === second ? Number(b.id) - Number(a.id) : first < second ? 1 : -1;
}

const cardsByColumn = computed(() => {
  const entries = columns.map((column) => [
    column,
    matchingCards.value
      .filter((card) => getColumn(card) === column)
      .sort(column === "completed" ? compareNewestFirst : compareByUrgency),
  ]);
  return Object.fromEntries(entries) as Record<Column, Card[]>;
});

function countCards(column: Column): number {
  return cardsByColumn.value[column].length + (column === "attention" ? workerCardCount.value : 0);
}

/** "Needs you" appears only when it has a card. */
const visibleColumns = computed(() =>
  columns.filter((column) => column !== "attention" || countCards(column) > 0),
);

const columnParam = watchParam("column");
const defaultColumns: Column[] = ["attention", "in_progress", "ready", "blocked", "completed"];

/** It changes with what the person does, and not with the list, so that the view stays still. */
const defaultColumn = signal<Column | undefined>(undefined);

effect(() => {
  for (const name of filterNames) void filters[name].value;
  defaultColumn.value = undefined;
});

effect(() => {
  const selected = tasks.peek().items.get(selectedTask.value ?? "");
  if (selected) defaultColumn.value = getColumn(selected);
});

effect(() => {
  if (
    !visibleColumns.value.some((column) => column === defaultColumn.value) &&
    !isSearching.value
  ) {
    const selected = tasks.value.items.get(selectedTask.value ?? "");
    const preferred = selected ? [getColumn(selected), ...defaultColumns] : defaultColumns;
    defaultColumn.value = preferred.find((column) => countCards(column) > 0);
  }
});

/** The column to show on a screen with room for only one. */
const currentColumn = computed(
  () =>
    visibleColumns.value.find((column) => column === columnParam.value) ??
    defaultColumn.value ??
    "ready",
);

function describeEmpty(column: Column): string | undefined {
  if (isSearching.value) return "Searching…";
  return isFiltered.value ? "No match" : emptyMessages[column];
}

function Heading({ column }: { column: Column }): JSX.Element {
  return (
    <>
      <Icon name={column} />
      {columnNames[column]} <span class="count">{formatNumber(countCards(column))}</span>
    </>
  );
}

export function Columns(): JSX.Element {
  usePreservedFocus();
  return (
    <>
      <div class="column-switch">
        {visibleColumns.value.map((column) => (
          <button
            key={column}
            type="button"
            aria-pressed={column === currentColumn.value}
            onClick={() => setParams({ column })}
          >
            <Heading column={column} />
          </button>
        ))}
      </div>
      <div class="columns">
        {visibleColumns.value.map((column) => (
          <section
            key={column}
            class={`column column-${column} ${column === currentColumn.value ? "current" : ""}`}
            aria-label={columnNames[column]}
          >
            <h2>
              <Heading column={column} />
            </h2>
            <div class="column-cards">
              {column === "attention" && <WorkerCards />}
              <PagedList
                class="cards"
                items={cardsByColumn.value[column]}
                pageSize={25}
                loadsOnScroll
              >
                {(card, index) => <TaskCard key={card.id} card={card} isFirst={index === 0} />}
              </PagedList>
              {countCards(column) === 0 && <p class="placeholder">{describeEmpty(column)}</p>}
            </div>
          </section>
        ))}
      </div>
    </>
  );
}
