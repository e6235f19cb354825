/** A config file's content, or any object inside it. */
export type Table = Record<string, unknown>;

export interface ConfigFormat {
  name: string;
  /** Throws an error that names the place and the cause. */
  parse(text: string): unknown;
  /** The text with `after` as its content, and all that need not change as it was. */
  rewrite(text: string, before: Table, after: Table): string;
}

export function isTable(value: unknown): value is Table {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Part of a file is not what its client documents. */
export class WrongShape extends Error {}

/** The table at a path, or an empty one that is not part of the file. */
export function tableAt(root: Table, keys: string[]): Table {
  return keys.reduce((table, key) => {
    const value = (Object.hasOwn(table, key) ? table[key] : undefined) ?? {};
    if (!isTable(value)) throw new WrongShape(`its ${JSON.stringify(key)} is not an object`);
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
  const inner = tableAt(table, [key]);
  const sizeBefore = Object.keys(inner).length;
  setAt(inner, rest as [string, ...string[]], value);
  if (Object.keys(inner).length > 0) table[key] = inner;
  else if (sizeBefore > 0) delete table[key];
}
