import type { StoredTask } from "./task.js";

/** Whether two values have the same JSON. */
export function isEqual(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (typeof a !== "object" || typeof b !== "object") return false;
  if (!Array.isArray(a) || !Array.isArray(b)) return JSON.stringify(a) === JSON.stringify(b);
  return a.length === b.length && a.every((item, at) => isEqual(item, b[at]));
}

/** A copy that shares nothing with the value, as it would be stored. */
export function deepCopy<Value>(value: Value): Value {
  if (typeof value !== "object") return value;
  return Array.isArray(value) ? (value.map(deepCopy) as Value) : JSON.parse(JSON.stringify(value));
}

/** Deep copies of the named fields, in the order named, leaving out those that are undefined. */
export function pickCopies<Source, Key extends keyof Source>(
  source: Source,
  keys: readonly Key[],
): Pick<Source, Key> {
  const picked = {} as Pick<Source, Key>;
  for (const key of keys) if (source[key] !== undefined) picked[key] = deepCopy(source[key]);
  return picked;
}

export function findChangedFields(before: StoredTask, after: StoredTask): (keyof StoredTask)[] {
  const fields = Object.keys({ ...before, ...after }) as (keyof StoredTask)[];
  return fields.filter((field) => !isEqual(before[field], after[field]));
}
