import { cpSync, lstatSync, renameSync, rmSync } from "node:fs";
import path from "node:path";
import { codeOf, ifPresent, makeFolder, namesIn, removeFile } from "../file-store/disk.js";
import { Layout } from "../file-store/layout.js";
import type { Backup } from "../model/backup.js";

/**
 * Clears away the folder of a list that another has taken in. What was taken in goes, so that a
 * purge leaves no copy. Anything else moves to `keep`, which is then returned.
 */
export function keepRemains(folder: string, takenIn: Backup, keep: string): string | undefined {
  const layout = new Layout(folder);
  for (const { id } of takenIn.tasks) {
    removeFile(layout.task(id));
    removeFile(layout.task(id, true));
  }
  const spent = [
    ...[
      layout.history,
      layout.intent,
      layout.cache,
      path.join(folder, ".outlines.json"),
      layout.mailboxes,
      layout.staging,
    ],
    ...[layout.format, layout.highWaterMark, layout.names, layout.lockRecords],
    ...namesIn(folder).flatMap((name) => (name.endsWith(".lock") ? path.join(folder, name) : [])),
  ];
  for (const file of spent) rmSync(file, { recursive: true, force: true });
  for (const each of [layout.archive, folder]) {
    if (namesIn(each).length === 0) rmSync(each, { recursive: true, force: true });
  }
  if (namesIn(folder).length === 0) return undefined;
  moveFolder(folder, keep);
  return keep;
}

/** False when something is in the way, or the two are on different file systems. */
export function tryRename(from: string, to: string): boolean {
  try {
    renameSync(from, to);
    return true;
  } catch (error) {
    if (["EXDEV", "ENOTEMPTY", "EEXIST", "ENOTDIR"].includes(codeOf(error) ?? "")) return false;
    throw error;
  }
}

function moveFolder(from: string, to: string): void {
  makeFolder(path.dirname(to));
  if (tryRename(from, to)) return;
  const holdsData = (file: string): boolean => {
    const found = ifPresent(() => lstatSync(file));
    return found !== undefined && !found.isSocket() && !found.isFIFO();
  };
  cpSync(from, to, { recursive: true, filter: holdsData });
  rmSync(from, { recursive: true });
}
