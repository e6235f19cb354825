import { stripVTControlCharacters } from "node:util";

/** Text with nothing in it that a terminal would obey. Tabs and line breaks stay. */
export function plainText(text: string): string {
  return stripVTControlCharacters(text)
    .replace(/\r\n?/g, "\n")
    .replace(/[^\P{Cc}\t\n]/gu, "\ufffd");
}

/** The text, cut short with `…` if it is longer than `length`, and never inside a character. */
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

/** Text that is safe between XML tags. */
export function escapeXml(text: string): string {
  return plainText(text).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}
