import { closeSync, existsSync, fsyncSync, openSync, readdirSync, unlinkSync } from "node:fs";
import { systemCodeOf } from "../errors.js";

/** The result of a file operation, or undefined when the file is not there. */
export function unlessMissing<Result>(operation: () => Result): Result | undefined {
  try {
    return operation();
  } catch (error) {
    if (systemCodeOf(error) === "ENOENT") return undefined;
    throw error;
  }
}

/** Whether an operation that creates a name was the first to do so. */
export function createdFirst(create: () => void): boolean {
  try {
    create();
    return true;
  } catch (error) {
    if (systemCodeOf(error) === "EEXIST") return false;
    throw error;
  }
}

// The next two look first: most files are not there, and an exception costs several times a look.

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
