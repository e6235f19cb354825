import { closeSync, existsSync, fsyncSync, openSync, readdirSync, unlinkSync } from "node:fs";
import { getErrorCode } from "@tasks/process/child";

/** The result of a file operation, or undefined when the file is not there. */
export function ignoreMissing<Result>(operation: () => Result): Result | undefined {
  try {
    return operation();
  } catch (error) {
    if (getErrorCode(error) === "ENOENT") return undefined;
    throw error;
  }
}

/** Returns false if the file already exists. Of several processes that try, one gets true. */
export function tryCreate(create: () => void): boolean {
  try {
    create();
    return true;
  } catch (error) {
    if (getErrorCode(error) === "EEXIST") return false;
    throw error;
  }
}

// The next two check for existence first. Most files are absent, and an exception costs several
// times as much as the check.

/** Empty for a folder that does not exist. */
export function listFolder(folder: string): string[] {
  return (existsSync(folder) && ignoreMissing(() => readdirSync(folder))) || [];
}

/** Removes a file. Of several processes that try, one gets true. */
export function tryRemove(file: string): boolean {
  const remove = (): boolean => {
    unlinkSync(file);
    return true;
  };
  return existsSync(file) && (ignoreMissing(remove) ?? false);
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

/** Fsyncs a file or a folder. */
export function flushToDisk(file: string): void {
  withFile(file, "r", fsyncSync);
}
