import { lstatSync, readdirSync, rmSync } from "node:fs";
import path from "node:path";
import { toFilePath } from "../paths.js";

// Whoever works in a workspace can leave links in it. This process has more rights than they do,
// so it must not follow one.

/** Whether a folder on the way from `folder` to the file `name` is a link. */
export function leadsThroughLink(folder: string, name: string): boolean {
  for (
    let parent = path.dirname(name);
    parent.length > 0 && parent !== path.dirname(parent);
    parent = path.dirname(parent)
  ) {
    if (isLink(toFilePath(folder, parent))) return true;
  }
  return false;
}

function isLink(file: Buffer): boolean {
  try {
    return lstatSync(file).isSymbolicLink();
  } catch {
    return false;
  }
}

/** Only git reads these, and hooks are often links. */
const skippedFolders = /^\.git\/(?:hooks|modules|objects\/[0-9a-f]{2})$/;

/** Removes all but plain files and folders from `.git`. A named pipe would hang its reader. */
export function removeGitLinks(folder: string, name = ".git"): void {
  const file = path.join(folder, name);
  const stats = lstatSync(file, { throwIfNoEntry: false });
  if (!stats || (stats.isFile() && name !== ".git")) return;
  if (!stats.isDirectory()) rmSync(file);
  for (const entry of stats.isDirectory() ? readdirSync(file, { withFileTypes: true }) : []) {
    const child = `${name}/${entry.name}`;
    if (!entry.isFile() && !skippedFolders.test(child)) removeGitLinks(folder, child);
  }
}
