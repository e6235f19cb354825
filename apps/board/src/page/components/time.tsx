import type { JSX } from "preact";
import { now } from "../state/connection.js";

const units = [
  ["d", 86_400],
  ["h", 3600],
  ["m", 60],
  ["s", 1],
] as const;

/** The largest `parts` units of a duration, such as "1h 5m". */
function formatDuration(milliseconds: number, parts: number): string {
  let rest = Math.max(0, Math.floor(milliseconds / 1000));
  const words: string[] = [];
  for (const [unit, seconds] of units) {
    if (rest >= seconds || words.length > 0) words.push(`${Math.floor(rest / seconds)}${unit}`);
    rest %= seconds;
  }
  return words.slice(0, parts).join(" ") || "0s";
}

export function Ago({ at }: { at: string | number }): JSX.Element {
  const date = new Date(at);
  const elapsed = now.value - date.getTime();
  return (
    <time dateTime={date.toJSON()} title={dateFormat.format(date.getTime() || 0)}>
      {elapsed >= 60_000 ? `${formatDuration(elapsed, 1)} ago` : "just now"}
    </time>
  );
}

const dateFormat = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

/** How long something took or, with no end, has taken so far. */
export function Elapsed({ from, to }: { from: number; to?: number }): JSX.Element {
  const elapsed = (to ?? now.value) - from;
  const isUnderOneSecond = to !== undefined && elapsed < 1000;
  return (
    <span class="elapsed">
      {isUnderOneSecond ? `${Math.round(elapsed)}ms` : formatDuration(elapsed, 2)}
    </span>
  );
}
