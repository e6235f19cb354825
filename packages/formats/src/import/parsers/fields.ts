import { ImportError } from "../import-error.js";
import { assertWithinLimit } from "../import-limits.js";
import { parsePriority } from "../status-and-priority.js";

export type Path = (string | number)[];

/** A parsed value. `locate` returns the file and line of the value at a path inside it. */
export interface Located {
  value: unknown;
  locate(path: Path): string;
}

const isoTime = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d:?\d\d)?)?$/i;

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Returns the items of an array, each with its own location. */
export function listItems({ value, locate }: Located): Located[] {
  assertWithinLimit("tasks", (value as unknown[]).length, () => locate([]));
  return (value as unknown[]).map((item, index) => ({
    value: item,
    locate: (path) => locate([index, ...path]),
  }));
}

/**
 * One record of a file. It reads fields as tools and people really write them (any letter case,
 * numbers for text, null for nothing) and remembers which were read, so that the rest can be kept.
 */
export class Fields {
  readonly #record: Record<string, unknown>;
  readonly #names: string[];
  readonly #read = new Set<string>();
  readonly locate: () => string;

  constructor(private readonly located: Located) {
    // Every task retains this function. A closure would keep the whole record in memory.
    this.locate = located.locate.bind(undefined, []);
    if (!isRecord(located.value)) throw new ImportError(this.locate(), "expected an object");
    this.#record = located.value;
    this.#names = Object.keys(this.#record);
  }

  has(name: string): boolean {
    return Object.hasOwn(this.#record, this.#resolveName(name));
  }

  /** Reads a field without marking it as read. */
  peek(name: string): unknown {
    return this.#record[this.#resolveName(name)] ?? undefined;
  }

  take(name: string): Located {
    const written = this.#resolveName(name);
    this.#read.add(written);
    return {
      value: this.#record[written] ?? undefined,
      locate: (path) => this.located.locate([written, ...path]),
    };
  }

  /** Marks a field as unread, so that it is kept in metadata when only part of it was used. */
  keep(name: string): void {
    this.#read.delete(this.#resolveName(name));
  }

  /** Short text, such as an id or a title. A blank value counts as missing. */
  readText(name: string): string | undefined {
    return toText(this.take(name), name);
  }

  /** The first of these fields that has text. */
  requireText(...names: string[]): string {
    for (const name of names) {
      const text = this.readText(name);
      if (text) return text;
    }
    throw new ImportError(this.locate(), `"${names[0]}" is missing or blank`);
  }

  /** Long text. Models also write it as a list of points, or as an object. */
  readProse(name: string): string | undefined {
    const { value = "" } = this.take(name);
    const isPoints = Array.isArray(value) && value.every((point) => typeof point === "string");
    if (isPoints) return value.map((point) => `- ${point}`).join("\n") || undefined;
    const text = typeof value === "object" ? this.#toJson(name) : String(value);
    return text.trim() === "" ? undefined : text;
  }

  /** A list's items. A single value counts as a list of one. */
  readItems(name: string): Located[] {
    const field = this.take(name);
    if (Array.isArray(field.value)) return listItems(field);
    return field.value === undefined || field.value === "" ? [] : [field];
  }

  readTexts(name: string): string[] {
    return this.readItems(name).flatMap((item) => toText(item, name) ?? []);
  }

  /** An ISO 8601 time, in UTC unless it says otherwise. */
  readTime(name: string, warn: (message: string) => void): string | undefined {
    return this.#parse(name, warn, (text) => {
      const [, day, time = "00:00", zone = "Z"] = isoTime.exec(text) ?? [];
      const date = new Date(`${day}T${time}${zone}`);
      // Go writes the year 1 for a time that was never set.
      return day && date.getTime() >= 0 ? date.toISOString() : undefined;
    });
  }

  readPriority(warn: (message: string) => void): number | undefined {
    if (/^(?:none|no priority)$/i.test(this.readText("priority") ?? "")) return undefined;
    return this.#parse("priority", warn, parsePriority);
  }

  /** The fields that were not read. */
  listUnread(): Record<string, unknown> {
    return Object.fromEntries(
      Object.entries(this.#record).filter(
        ([name, value]) => !this.#read.has(name) && value !== null,
      ),
    );
  }

  #toJson(name: string): string {
    const { value, locate } = this.take(name);
    try {
      return JSON.stringify(value, null, 2);
    } catch {
      throw new ImportError(locate([]), `"${name}" is nested too deep`, "limit_exceeded");
    }
  }

  #resolveName(name: string): string {
    if (Object.hasOwn(this.#record, name)) return name;
    // Most lookups are for absent fields, so compare the first letter before normalising.
    const isSame = (other: string): boolean =>
      other[0]?.toLowerCase() === name[0] && normalizeName(other) === normalizeName(name);
    return this.#names.find(isSame) ?? name;
  }

  #parse<Value>(
    name: string,
    warn: (message: string) => void,
    parse: (text: string) => Value | undefined,
  ): Value | undefined {
    const text = this.readText(name);
    const value = text === undefined ? undefined : parse(text);
    if (text !== undefined && value === undefined) {
      warn(`${name} "${text}" is not understood, and is only kept in metadata`);
      this.keep(name);
    }
    return value;
  }
}

function normalizeName(name: string): string {
  return name.toLowerCase().replace(/(?<=.)[-_ ]/g, "");
}

function toText({ value, locate }: Located, name: string): string | undefined {
  if (value === undefined || value === null) return undefined;
  if (typeof value === "string" || typeof value === "number") return `${value}`.trim() || undefined;
  const found = Array.isArray(value) ? "a list" : isRecord(value) ? "an object" : value;
  throw new ImportError(locate([]), `expected text in "${name}", and found ${found}`);
}
