/** A positive integer, as a string. */
export type TaskId = string;

/** `3`, `"3"` and `"#3"` name the same task. */
export type TaskRef = string | number;

const plainId = /^[1-9]\d{0,14}$/;

/** The id that a value names, or undefined when it names none. */
export function toTaskId(value: unknown): TaskId | undefined {
  if (typeof value === "string" && plainId.test(value)) return value;
  if (typeof value !== "string" && typeof value !== "number") return undefined;
  // Fifteen digits stay exact as a number.
  return /^\s*#?0*(\d{1,15})\s*$/.exec(String(value))?.[1];
}

/** Orders ids by number. */
export function compareIds(a: TaskId, b: TaskId): number {
  return a.length - b.length || (a < b ? -1 : a > b ? 1 : 0);
}

export function sortedIds(ids: Iterable<TaskId>): TaskId[] {
  return [...new Set(ids)].sort(compareIds);
}

/** `#1, #2, #3`, cut short with a count of the rest. */
export function formatIds(ids: readonly TaskId[], max = 20): string {
  const shown = ids.slice(0, max).map((id) => `#${id}`);
  return shown.join(", ") + (ids.length > max ? ` and ${ids.length - max} more` : "");
}
