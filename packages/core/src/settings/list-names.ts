import { existsSync } from "node:fs";
import path from "node:path";
import { asStorageError, namesIn } from "../file-store/disk.js";
import { Layout } from "../file-store/layout.js";

/** The names of the lists in a data folder. */
export function listNames(dir: string): string[] {
  const isList = (name: string): boolean => {
    const { listLock, highWaterMark } = new Layout(path.join(dir, name));
    return (
      existsSync(listLock) ||
      existsSync(highWaterMark) ||
      existsSync(path.join(dir, name, "1.json"))
    );
  };
  try {
    return namesIn(dir).filter((name) => !name.startsWith(".") && isList(name));
  } catch (error) {
    throw asStorageError(error, dir);
  }
}
