import { computed, signal } from "@preact/signals";
import type { JSX } from "preact";
import type { Card } from "../../protocol.js";
import { Icon } from "../parts/icon.js";
import { useKeptFocus } from "../parts/kept-focus.js";
import { LongList } from "../parts/long-list.js";
import { number } from "../parts/words.js";
import { isFiltered, isStuck, matching } from "../state/filters.js";
import { tasks } from "../state/list.js";
import { selectedTask } from "../state/place.js";
import { type Column, columnNames, columnOf, columns } from "../state/stages.js";
import { TaskCard } from "./task-card.js";

const whenEmpty: Record<Column, string> = {
  blocked: "Nothing is waiting",
  ready: "Nothing is ready",
  in_progress: "Nobody is working",
  completed: "Nothing is done yet",
};

function byUrgency(a: Card, b: Card): number {
  return (
    Number(isStuck(b)) - Number(isStuck(a)) ||
    a.priority - b.priority ||
    Number(a.id) - Number(b.id)
  );
}

function newestFirst(a: Card, b: Card): number {
  const [first, second] = [a.completedAt ?? "", b.completedAt ?? ""];
  return first === second ? Number(b.id) - Number(a.id) : first < second ? 1 : -1;
}

const sorted = computed(() => {
  const groups: Record<Column, Card[]> = { blocked: [], ready: [], in_progress: [], completed: [] };
  for (const card of matching.value) groups[columnOf[card.stage]].push(card);
  for (const column of columns)
    groups[column].sort(column === "completed" ? newestFirst : byUrgency);
  return groups;
});

/** A narrow screen has room for one column. */
const chosen = signal<Column | undefined>(undefined);
const mostTellingFirst: Column[] = ["in_progress", "ready", "blocked", "completed"];

function Heading({ column }: { column: Column }): JSX.Element {
  return (
    <>
      <Icon name={column} />
      {columnNames[column]} <span class="count">{number(sorted.value[column].length)}</span>
    </>
  );
}

export function Columns(): JSX.Element {
  const groups = sorted.value;
  const open = tasks.value.items.get(selectedTask.value ?? "");
  const shown =
    chosen.value ??
    (open ? columnOf[open.stage] : mostTellingFirst.find((column) => groups[column].length > 0));
  useKeptFocus();

  return (
    <>
      <div class="column-switch">
        {columns.map((column) => (
          <button
            key={column}
            type="button"
            aria-pressed={column === shown}
            onClick={() => {
              chosen.value = column;
            }}
          >
            <Heading column={column} />
          </button>
        ))}
      </div>
      <div class="columns">
        {columns.map((column) => (
          <section
            key={column}
            class={column === shown ? "column shown" : "column"}
            aria-label={columnNames[column]}
          >
            <h2>
              <Heading column={column} />
            </h2>
            <div class="column-cards">
              <LongList class="cards" items={groups[column]} step={25} growsOnScroll>
                {(card, position) => (
                  <TaskCard key={card.id} card={card} isFirst={position === 0} />
                )}
              </LongList>
              {groups[column].length === 0 && (
                <p class="placeholder">{isFiltered.value ? "No match" : whenEmpty[column]}</p>
              )}
            </div>
          </section>
        ))}
      </div>
    </>
  );
}
