import { readFileSync, statSync } from "node:fs";
import path from "node:path";
import { isTable, type Table } from "./file-edit/config-format.js";

export function isFile(...parts: string[]): boolean {
  try {
    return statSync(path.join(...parts)).isFile();
  } catch {
    return false;
  }
}

/** A file's text without a byte order mark. Empty if there is no such file. */
export function readText(...parts: string[]): string {
  return isFile(...parts) ? readFileSync(path.join(...parts), "utf8").replace(/^\ufeff/, "") : "";
}

/** A manifest's content. Empty if it is missing or invalid: its own tool explains that better. */
export function readManifest(file: string, parse: (text: string) => unknown = JSON.parse): Table {
  try {
    return asTable(parse(readText(file)));
  } catch {
    return {};
  }
}

export function asTable(value: unknown): Table {
  return isTable(value) ? value : {};
}

export function asStrings(value: unknown): string[] {
  return Array.isArray(value) ? value.filter((item) => typeof item === "string") : [];
}

/** Whether `file` is `folder` or lies below it. Links are not followed. */
export function isWithin(folder: string, file: string): boolean {
  const relative = path.relative(folder, file);
  return relative.split(path.sep)[0] !== ".." && !path.isAbsolute(relative);
}
