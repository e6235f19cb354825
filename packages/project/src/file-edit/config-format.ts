/** A config file's content, or any object inside it. */
export type Table = Record<string, unknown>;

export interface ConfigFormat {
  name: string;
  /** Throws an error that names the place and the cause. */
  parse(text: string): unknown;
  /** Rewrites the text so that its content is `after`, changing as little as possible. */
  rewrite(text: string, before: Table, after: Table): string;
}

export function isTable(value: unknown): value is Table {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Part of a config file does not have the shape that its client documents. */
export class ConfigShapeError extends Error {}

/** The table at a path, or an empty one that is not part of the file. */
export function getTableAt(root: Table, keys: string[]): Table {
  return keys.reduce((table, key) => {
    const value = (Object.hasOwn(table, key) ? table[key] : undefined) ?? {};
    if (!isTable(value)) throw new ConfigShapeError(`its ${JSON.stringify(key)} is not an object`);
    return value;
  }, root);
}

/** Sets the value at a path. `undefined` removes it, and any table that this leaves empty. */
export function setAt(table: Table, [key, ...rest]: [string, ...string[]], value: unknown): void {
  if (rest.length === 0) {
    if (value === undefined) delete table[key];
    else table[key] = value;
    return;
  }
  const inner = getTableAt(table, [key]);
  const sizeBefore = Object.keys(inner).length;
  setAt(inner, rest as [string, ...string[]], value);
  if (Object.keys(inner).length > 0) table[key] = inner;
  else if (sizeBefore > 0) delete table[key];
}
