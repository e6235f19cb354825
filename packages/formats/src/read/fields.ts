import { ImportError } from "../import-error.js";
import { priorityOf } from "./vocabulary.js";

export type Path = (string | number)[];

/** A parsed value, and how to find the line of anything inside it. */
export interface Located {
  value: unknown;
  locate(path: Path): string;
}

const isoTime = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d:?\d\d)?)?$/i;

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The items of an array, each with its own place. */
export function itemsOf({ value, locate }: Located): Located[] {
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
    // Each task keeps this, so it must not keep the whole record alive, as a closure here would.
    this.locate = located.locate.bind(undefined, []);
    if (!isRecord(located.value)) throw new ImportError(this.locate(), "expected an object");
    this.#record = located.value;
    this.#names = Object.keys(this.#record);
  }

  has(name: string): boolean {
    return Object.hasOwn(this.#record, this.#nameOf(name));
  }

  /** A field that stays among `rest()`. */
  peek(name: string): unknown {
    return this.#record[this.#nameOf(name)] ?? undefined;
  }

  take(name: string): Located {
    const written = this.#nameOf(name);
    this.#read.add(written);
    return {
      value: this.#record[written] ?? undefined,
      locate: (path) => this.located.locate([written, ...path]),
    };
  }

  /** Leaves a field that was read among `rest()`, because some of it found no place. */
  keep(name: string): void {
    this.#read.delete(this.#nameOf(name));
  }

  /** Short text, such as an id or a title. Blank is missing. */
  text(name: string): string | undefined {
    return textOf(this.take(name), name);
  }

  /** The first of these fields that has text. */
  required(...names: string[]): string {
    for (const name of names) {
      const text = this.text(name);
      if (text) return text;
    }
    throw new ImportError(this.locate(), `"${names[0]}" is missing or blank`);
  }

  /** Long text. Models also write it as a list of points, or as an object. */
  prose(name: string): string | undefined {
    const { value = "" } = this.take(name);
    const isPoints = Array.isArray(value) && value.every((point) => typeof point === "string");
    if (isPoints) return value.map((point) => `- ${point}`).join("\n") || undefined;
    const text = typeof value === "object" ? this.#asJson(name) : String(value);
    return text.trim() === "" ? undefined : text;
  }

  /** A list's items. A lone value is a list of one. */
  items(name: string): Located[] {
    const field = this.take(name);
    if (Array.isArray(field.value)) return itemsOf(field);
    return field.value === undefined || field.value === "" ? [] : [field];
  }

  texts(name: string): string[] {
    return this.items(name).flatMap((item) => textOf(item, name) ?? []);
  }

  /** An ISO 8601 time, in UTC unless it says otherwise. */
  time(name: string, warn: (message: string) => void): string | undefined {
    return this.#understood(name, warn, (text) => {
      const [, day, time = "00:00", zone = "Z"] = isoTime.exec(text) ?? [];
      const date = new Date(`${day}T${time}${zone}`);
      // Go writes the year 1 for a time that was never set.
      return day && date.getTime() >= 0 ? date.toISOString() : undefined;
    });
  }

  priority(warn: (message: string) => void): number | undefined {
    return this.#understood("priority", warn, priorityOf);
  }

  /** The fields that were not read. */
  rest(): Record<string, unknown> {
    return Object.fromEntries(
      Object.entries(this.#record).filter(
        ([name, value]) => !this.#read.has(name) && value !== null,
      ),
    );
  }

  #asJson(name: string): string {
    const { value, locate } = this.take(name);
    try {
      return JSON.stringify(value, null, 2);
    } catch {
      throw new ImportError(locate([]), `"${name}" is nested too deep`, "limit_exceeded");
    }
  }

  #nameOf(name: string): string {
    if (Object.hasOwn(this.#record, name)) return name;
    // Most fields are simply absent, and the first letter shows that cheaply.
    const isSame = (other: string): boolean =>
      other[0]?.toLowerCase() === name[0] && spellingOf(other) === spellingOf(name);
    return this.#names.find(isSame) ?? name;
  }

  #understood<Value>(
    name: string,
    warn: (message: string) => void,
    parse: (text: string) => Value | undefined,
  ): Value | undefined {
    const text = this.text(name);
    const value = text === undefined ? undefined : parse(text);
    if (text !== undefined && value === undefined) {
      warn(`${name} "${text}" is not understood, and is only kept in metadata`);
      this.keep(name);
    }
    return value;
  }
}

function spellingOf(name: string): string {
  return name.toLowerCase().replace(/(?<=.)[-_ ]/g, "");
}

function textOf({ value, locate }: Located, name: string): string | undefined {
  if (value === undefined || value === null) return undefined;
  if (typeof value === "string" || typeof value === "number") return `${value}`.trim() || undefined;
  const found = Array.isArray(value) ? "a list" : isRecord(value) ? "an object" : value;
  throw new ImportError(locate([]), `expected text in "${name}", and found ${found}`);
}
