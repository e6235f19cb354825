import { readSync } from "node:fs";
import { withFile } from "./files.js";

/** Whether text has the shape of a run's id: a letter, then eight of `0-9a-z`. */
export function isRunId(text: string): boolean {
  return /^[a-z][0-9a-z]{8}$/.test(text);
}

export function createRunId(letter: string): string {
  // Loading node:crypto would add a tenth to a command's startup time.
  const bytes = Buffer.alloc(8);
  withFile("/dev/urandom", "r", (descriptor) => readSync(descriptor, bytes));
  return letter + bytes.readBigUInt64BE().toString(36).padStart(8, "0").slice(-8);
}
