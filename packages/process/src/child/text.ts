import { stripVTControlCharacters } from "node:util";

/** Removes escape sequences and replaces control characters. Tabs and line breaks stay. */
export function plainText(text: string): string {
  return stripVTControlCharacters(text)
    .replace(/\r\n?/g, "\n")
    .replace(/[^\P{Cc}\t\n]/gu, "\ufffd");
}

/** Truncates text to `length` with `…`, without splitting a surrogate pair. */
export function clip(text: string, length: number): string {
  if (text.length <= length) return text;
  return `${text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, "")}…`;
}

export function oneLine(text: string, length: number): string {
  return clip(plainText(text).replace(/\s+/g, " ").trim(), length);
}

export function lastLines(text: string, count: number): string {
  return text.trimEnd().split("\n").slice(-count).join("\n");
}
