import { clip } from "@tasks/core";
import { sharedOptions, toFlag } from "../framework/command.js";
import { quoted, suggestion, UsageError } from "../framework/errors.js";
import { choose, duration } from "../framework/values.js";
import { isTable, type Table } from "../setup/config-format.js";
import {
  configOptions,
  profileOptions,
  type Setting,
  type WorkSettings,
  workOptions,
} from "../work/options.js";
import { getJsonType } from "./schema.js";

const typeNames = {
  boolean: "true or false",
  string: "a string",
  integer: "a whole number",
  number: "a number",
};

/** Reads the file's content with the flags' own parsers. Throws a `UsageError` that names the key. */
export function parseSettings({ $schema: _, profiles, ...rest }: Table): WorkSettings {
  const settings: WorkSettings = parseTable(rest, configOptions, "", ["profiles"]);
  if (rest.worktree === false) settings.noWorktree = true;
  if (profiles === undefined) return settings;
  const entries = Object.entries(requireTable(profiles, "profiles")).map(([label, profile]) => {
    if (!label.trim()) throw new UsageError("A profile's name is a label, and cannot be blank.");
    const name = `profiles.${clip(label, 60)}`;
    return [label, parseTable(requireTable(profile, name), profileOptions, `${name}.`)];
  });
  return { ...settings, profiles: Object.fromEntries(entries) };
}

/** A setting's value as the file holds it. */
export function toJsonValue(key: string, value: unknown): unknown {
  if ((configOptions as Record<string, Setting>)[key]?.parse !== duration) return value;
  const units = Object.entries({ h: 3_600_000, m: 60_000, s: 1000 });
  const [unit, size] = units.find(([, size]) => Number(value) % size === 0) ?? ["ms", 1];
  return `${Number(value) / size}${unit}`;
}

function parseTable(
  table: Table,
  options: Record<string, Setting>,
  prefix: string,
  otherKeys: string[] = [],
): Table {
  const entries = Object.entries(table).map(([key, value]) => {
    const option = Object.hasOwn(options, key) ? options[key] : undefined;
    if (!option) throw createKeyError(key, prefix, [...Object.keys(options), ...otherKeys]);
    const name = `"${prefix}${key}"`;
    if (!option.many) return [key, parseValue(value, option, name)];
    if (Array.isArray(value)) return [key, value.map((item) => parseValue(item, option, name))];
    const example = JSON.stringify([option.choices?.[0] ?? "--flag"]);
    throw createTypeError(name, `an array such as ${example}`, value);
  });
  // A switch that is off is the same as one that is absent.
  return Object.fromEntries(entries.filter(([, value]) => value !== false));
}

function parseValue(value: unknown, option: Setting, name: string): unknown {
  const type = getJsonType(option);
  if (typeof value !== (type === "integer" ? "number" : type)) {
    const expected = option.parse === duration ? 'a string such as "20m"' : typeNames[type];
    throw createTypeError(name, expected, value);
  }
  if (option.parse) return option.parse(String(value), name);
  return option.choices ? choose(option.choices, String(value), name) : value;
}

function requireTable(value: unknown, name: string): Table {
  if (isTable(value)) return value;
  throw createTypeError(`"${name}"`, "an object", value);
}

function createTypeError(name: string, expected: string, value: unknown): UsageError {
  const shown = typeof value === "string" ? quoted(value) : clip(JSON.stringify(value), 60);
  return new UsageError(`${name} takes ${expected}, not ${shown}.`);
}

function createKeyError(key: string, prefix: string, known: string[]): UsageError {
  const name = quoted(prefix + key);
  if (Object.hasOwn(configOptions, key))
    return new UsageError(`${name} cannot differ by profile. These can: ${known.join(", ")}.`);
  if (Object.hasOwn({ ...workOptions, ...sharedOptions }, key))
    return new UsageError(`${name} can only be given as a flag: ${toFlag(key)}.`);
  return new UsageError(`There is no option ${name}.${suggestion(key, known)}`);
}
