import { existsSync, readlinkSync } from "node:fs";
import path from "node:path";
import { listFolder, toStorageError } from "../file-store/disk.js";
import { Layout } from "../file-store/layout.js";

/**
 * Resolves a name that is a link to another list in the same folder. Other names are returned as
 * they are.
 */
export function resolveListLink(dir: string, name: string): string {
  try {
    const target = readlinkSync(path.join(dir, name));
    return target === path.basename(target) && !target.startsWith(".") ? target : name;
  } catch {
    return name;
  }
}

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
    return listFolder(dir).filter(
      (name) => !name.startsWith(".") && isList(name) && resolveListLink(dir, name) === name,
    );
  } catch (error) {
    throw toStorageError(error, dir);
  }
}
