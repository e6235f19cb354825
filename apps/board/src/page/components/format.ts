import type { Task } from "@tasks/core";

const numbers = new Intl.NumberFormat("en");
const compactNumbers = new Intl.NumberFormat("en", { notation: "compact" });
const dollars = new Intl.NumberFormat("en", { style: "currency", currency: "USD" });

export function formatNumber(value: number): string {
  return numbers.format(value);
}

/** Such as "1 task" and "3,000 tasks". */
export function formatCount(count: number, noun: string): string {
  return `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** Such as "#1, #2, #3 and 7 more". */
export function formatIds(ids: string[]): string {
  const named = ids.slice(0, 3).map((id) => `#${id}`);
  return named.join(", ") + (ids.length > 3 ? ` and ${formatNumber(ids.length - 3)} more` : "");
}

/** Such as "1.2M". */
export function formatCompact(value: number): string {
  return compactNumbers.format(value);
}

export function formatDollars(value: number): string {
  return dollars.format(value);
}

/** Such as "48K tokens in, 2K out, $0.31". */
export function formatUsage({
  inputTokens,
  outputTokens,
  costUsd,
}: NonNullable<Task["usage"]>): string {
  const tokens = `${formatCompact(inputTokens)} tokens in, ${formatCompact(outputTokens)} out`;
  return costUsd === undefined ? tokens : `${tokens}, ${formatDollars(costUsd)}`;
}

/** Such as "15:00", or "Mon 4 Jan, 15:00" for another day. */
export function formatTime(time: number): string {
  const date = new Date(time);
  const isToday = date.toDateString() === new Date().toDateString();
  const day = isToday ? {} : ({ weekday: "short", day: "numeric", month: "short" } as const);
  return date.toLocaleString(undefined, { ...day, hour: "numeric", minute: "2-digit" });
}

export function capitalize(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
