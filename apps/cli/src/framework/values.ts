import { parseDuration, type TaskId, toTaskId } from "@tasks/core";
import type { Parser } from "./command.js";
import { quoted, type Synonyms, suggestion, UsageError } from "./errors.js";

/** Milliseconds. */
export function duration(text: string, name: string): number {
  const milliseconds = parseDuration(text);
  if (milliseconds !== undefined) return milliseconds;
  throw new UsageError(
    `${name} takes a duration such as 500ms, 30s, 10m or 1h30m, not ${quoted(text)}.`,
  );
}

/** Bytes, where 1kb is 1,024. */
export function size(text: string, name: string): number {
  const [, amount, prefix = ""] =
    /^(\d*\.?\d+) ?([kmgt]?)(?:i?b)?$/.exec(text.trim().toLowerCase()) ?? [];
  const bytes = Math.round(Number(amount) * 1024 ** ["", "k", "m", "g", "t"].indexOf(prefix));
  if (Number.isSafeInteger(bytes)) return bytes;
  throw new UsageError(`${name} takes a size such as 500kb, 5mb or 1gb, not ${quoted(text)}.`);
}

export function wholeNumber(min = 0, max = Number.MAX_SAFE_INTEGER): Parser<number> {
  return (text, name) => {
    const value = /^\s*\d+\s*$/.test(text) ? Number(text) : NaN;
    if (value >= min && value <= max) return value;
    const range = max === Number.MAX_SAFE_INTEGER ? `${min} up` : `${min} to ${max}`;
    throw new UsageError(`${name} takes a whole number from ${range}, not ${quoted(text)}.`);
  };
}

export function taskId(text: string, name: string): TaskId {
  const id = toTaskId(text);
  if (id !== undefined) return id;
  const hint = /^[a-z][0-9a-z]{8}$/.test(text) ? ` If that is a run: tasks output ${text}` : "";
  throw new UsageError(`${name} takes a task id such as 3, not ${quoted(text)}.${hint}`);
}

/** `1,2,#3`. An empty string is no ids, so that a script can pass what it has. */
export function taskIds(text: string, name: string): TaskId[] {
  return (text.match(/[^,\s]+/g) ?? []).map((each) => taskId(each, name));
}

export function json(text: string, name: string): unknown {
  const value = parseJson(text, name);
  const rounded = text
    .match(/"(?:[^"\\]|\\.)*"|[-+.\deE]+/g)
    ?.find((token) => /^-?\d{16,}$/.test(token) && String(Number(token)) !== token);
  if (rounded === undefined) return value;
  throw new UsageError(`${name} cannot keep every digit of a number. Write ${quoted(rounded)}.`);
}

function parseJson(text: string, name: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new UsageError(
      `${name} takes JSON, such as '{"area":"api"}'. ${(error as Error).message}`,
    );
  }
}

/** The choice that was typed, in any case and with `-` for `_`. */
export function choose<Choice extends string>(
  choices: readonly Choice[],
  text: string,
  name: string,
  synonyms?: Synonyms,
): Choice {
  const plain = (word: string): string => word.toLowerCase().replaceAll("-", "_");
  const choice = choices.find((each) => plain(each) === plain(text));
  if (choice !== undefined) return choice;
  const message = `${name} takes one of ${choices.join(", ")}, not ${quoted(text)}.`;
  throw new UsageError(message + suggestion(text, choices, synonyms));
}
