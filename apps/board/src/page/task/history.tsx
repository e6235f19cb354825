import type { FieldChange, HistoryEntry, HistoryPage } from "@tasks/core";
import type { JSX } from "preact";
import { formatIds, formatNumber } from "../components/format.js";
import { PagedList } from "../components/paged-list.js";
import { Section } from "../components/panel.js";
import { Ago } from "../components/time.js";

const maxCharacters = 80;

function formatValue(value: unknown): string {
  const text = typeof value === "string" ? value : JSON.stringify(value);
  const start = Array.from(text.slice(0, 2 * maxCharacters))
    .slice(0, maxCharacters)
    .join("");
  return start === text ? text : `${start}…`;
}

function describeChange(field: string, { to, added, removed }: FieldChange): string {
  const name = field.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);
  if (!added && !removed)
    return to === undefined ? `${name} cleared` : `${name}: ${formatValue(to)}`;
  return [
    added?.length && `${name} ${formatIds(added)}`,
    removed?.length && `no longer ${name} ${formatIds(removed)}`,
  ]
    .filter(Boolean)
    .join("; ");
}

function Entry({ entry }: { entry: HistoryEntry }): JSX.Element {
  // Actions such as "claimed" already say how the status and the owner changed.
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
      <PagedList class="history" items={entries.toReversed()} pageSize={10}>
        {(entry, position) => <Entry key={total - position} entry={entry} />}
      </PagedList>
      {total > entries.length && (
        <p class="faint">
          The newest {entries.length} of {formatNumber(total)}.{" "}
          <code>tasks log {entries[0]?.taskId}</code> has the rest.
        </p>
      )}
    </Section>
  );
}
