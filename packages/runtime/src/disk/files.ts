import { closeSync, existsSync, fsyncSync, openSync, readdirSync, unlinkSync } from "node:fs";
import { unlessMissing } from "../errors.js";

// Most of what is asked for here is not there, and an exception costs several times a look.

/** Empty for a folder that does not exist. */
export function namesIn(folder: string): string[] {
  return (existsSync(folder) && unlessMissing(() => readdirSync(folder))) || [];
}

/** Removes a file. True for the one caller that did. */
export function take(file: string): boolean {
  const remove = (): boolean => {
    unlinkSync(file);
    return true;
  };
  return existsSync(file) && (unlessMissing(remove) ?? false);
}

export function withFile(
  file: string,
  flags: number | "r",
  use: (descriptor: number) => void,
): void {
  const descriptor = openSync(file, flags, 0o600);
  try {
    use(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** Has the disk write out a file, or the names in a folder. */
export function flushToDisk(file: string): void {
  withFile(file, "r", fsyncSync);
}
