import type { StoredTask } from "./task.js";

/** Whether two values would be stored alike. */
export function isEqual(a: unknown, b: unknown): boolean {
  return a === b || JSON.stringify(a) === JSON.stringify(b);
}

export function differingFields(before: StoredTask, after: StoredTask): (keyof StoredTask)[] {
  const fields = Object.keys({ ...before, ...after }) as (keyof StoredTask)[];
  return fields.filter((field) => !isEqual(before[field], after[field]));
}
