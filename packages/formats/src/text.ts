import { createHash } from "node:crypto";
import { clip, singleLine } from "@tasks/core";

/** Returns text as one trimmed, printable line of at most `maxLength` characters. */
export function toOneLine(text: string, maxLength = Number.POSITIVE_INFINITY): string {
  return clip(singleLine(text).trim(), maxLength);
}

/** Joins lines, without trailing spaces or leading and trailing blank lines. */
export function joinLines(lines: string[]): string {
  return lines
    .map((line) => line.trimEnd())
    .join("\n")
    .replace(/^\n+/, "")
    .trimEnd();
}

/** Turns the first words of a text into a name such as `write-the-api`. */
export function slugify(text: string): string {
  const words = text.toLowerCase().match(/[\p{L}\p{M}\p{N}]{1,24}/gu) ?? ["task"];
  return words.slice(0, 4).join("-");
}

/** Stored import ids and checksums contain this, so it cannot become core's `shortHash`. */
export function digest(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 8);
}

/** Returns a function that gives each name unchanged the first time, then `name~2`, `name~3`. */
export function createUniqueNamer(): (name: string) => string {
  const counts = new Map<string, number>();
  return function makeUnique(name: string): string {
    const count = (counts.get(name) ?? 0) + 1;
    counts.set(name, count);
    return count === 1 ? name : makeUnique(`${name}~${count}`);
  };
}
