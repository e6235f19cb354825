import type { FieldChange, HistoryEntry, HistoryPage } from "@tasks/core";
import type { JSX } from "preact";
import { LongList } from "../parts/long-list.js";
import { Section } from "../parts/panel.js";
import { Ago } from "../parts/time.js";
import { number, someIds } from "../parts/words.js";

const mostCharacters = 80;

function wordsOf(value: unknown): string {
  const text = typeof value === "string" ? value : JSON.stringify(value);
  const start = Array.from(text.slice(0, 2 * mostCharacters))
    .slice(0, mostCharacters)
    .join("");
  return start === text ? text : `${start}…`;
}

function describeChange(field: string, { to, added, removed }: FieldChange): string {
  const name = field.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);
  if (!added && !removed) return to === undefined ? `${name} cleared` : `${name}: ${wordsOf(to)}`;
  return [
    added?.length && `${name} ${someIds(added)}`,
    removed?.length && `no longer ${name} ${someIds(removed)}`,
  ]
    .filter(Boolean)
    .join("; ");
}

function Entry({ entry }: { entry: HistoryEntry }): JSX.Element {
  // Every other action names its change of status itself.
  const changes = Object.entries(entry.changes ?? {}).filter(
    ([field, { to }]) => entry.action === "updated" || (field !== "status" && to !== entry.agent),
  );
  return (
    <li>
      <p>
        <bdi class="author">{entry.agent}</bdi>{" "}
        {entry.action === "noted" ? "added a note" : `${entry.action.replace("_", " ")} it`}
        <Ago at={entry.at} />
      </p>
      {changes.map(([field, change]) => (
        <p class="change" key={field}>
          {describeChange(field, change)}
        </p>
      ))}
    </li>
  );
}

export function History({ entries, total }: HistoryPage): JSX.Element | null {
  if (total === 0) return null;
  return (
    <Section title="History" count={total}>
      <LongList class="history" items={entries.toReversed()} step={10}>
        {(entry, position) => <Entry key={total - position} entry={entry} />}
      </LongList>
      {total > entries.length && (
        <p class="faint">
          The newest {entries.length} of {number(total)}.{" "}
          <code>tasks log {entries[0]?.taskId}</code> has the rest.
        </p>
      )}
    </Section>
  );
}
