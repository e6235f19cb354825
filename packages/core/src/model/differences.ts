import type { StoredTask } from "./task.js";

/** Whether two values would be stored alike. */
export function isEqual(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (typeof a !== "object" || typeof b !== "object") return false;
  if (!Array.isArray(a) || !Array.isArray(b)) return JSON.stringify(a) === JSON.stringify(b);
  return a.length === b.length && a.every((item, at) => isEqual(item, b[at]));
}

export function differingFields(before: StoredTask, after: StoredTask): (keyof StoredTask)[] {
  const fields = Object.keys({ ...before, ...after }) as (keyof StoredTask)[];
  return fields.filter((field) => !isEqual(before[field], after[field]));
}
