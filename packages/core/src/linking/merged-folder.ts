import { cpSync, lstatSync, renameSync, rmSync } from "node:fs";
import path from "node:path";
import {
  getErrorCode,
  ignoreMissing,
  listFolder,
  makeFolder,
  removeFile,
} from "../file-store/disk.js";
import { Layout } from "../file-store/layout.js";
import type { Backup } from "../model/backup.js";

/**
 * Removes the folder of a list that was merged into another. The merged files are deleted, so that
 * a purge leaves no copy. Any other files move to `keep`, which is then returned.
 */
export function removeMergedFolder(
  folder: string,
  merged: Backup,
  keep: string,
): string | undefined {
  const layout = new Layout(folder);
  for (const { id } of merged.tasks) {
    removeFile(layout.task(id));
    removeFile(layout.task(id, true));
  }
  const spent = [
    ...[
      layout.history,
      layout.journal,
      layout.cache,
      path.join(folder, ".outlines.json"),
      layout.mailboxes,
      layout.staging,
    ],
    ...[layout.format, layout.highWaterMark, layout.names, layout.lockRecords],
    ...listFolder(folder).flatMap((name) =>
      name.endsWith(".lock") ? path.join(folder, name) : [],
    ),
  ];
  for (const file of spent) rmSync(file, { recursive: true, force: true });
  for (const each of [layout.archive, folder]) {
    if (listFolder(each).length === 0) rmSync(each, { recursive: true, force: true });
  }
  if (listFolder(folder).length === 0) return undefined;
  moveFolder(folder, keep);
  return keep;
}

/** False when something is in the way, or the two are on different file systems. */
export function tryRename(from: string, to: string): boolean {
  try {
    renameSync(from, to);
    return true;
  } catch (error) {
    if (["EXDEV", "ENOTEMPTY", "EEXIST", "ENOTDIR"].includes(getErrorCode(error) ?? ""))
      return false;
    throw error;
  }
}

function moveFolder(from: string, to: string): void {
  makeFolder(path.dirname(to));
  if (tryRename(from, to)) return;
  const holdsData = (file: string): boolean => {
    const found = ignoreMissing(() => lstatSync(file));
    return found !== undefined && !found.isSocket() && !found.isFIFO();
  };
  cpSync(from, to, { recursive: true, filter: holdsData });
  rmSync(from, { recursive: true });
}
