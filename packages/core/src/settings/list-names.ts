import { existsSync, readlinkSync } from "node:fs";
import path from "node:path";
import { asStorageError, namesIn } from "../file-store/disk.js";
import { Layout } from "../file-store/layout.js";

/** The list that a name stands for: itself, unless its folder is a link to a list beside it. */
export function listBehind(dir: string, name: string): string {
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
    return namesIn(dir).filter(
      (name) => !name.startsWith(".") && isList(name) && listBehind(dir, name) === name,
    );
  } catch (error) {
    throw asStorageError(error, dir);
  }
}
