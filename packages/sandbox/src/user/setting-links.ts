import { renameSync, symlinkSync } from "node:fs";
import path from "node:path";
import { getStats, type Link, readFolder, readLink } from "../paths.js";
import type { LoginFolder } from "../policy.js";

// Dotfile managers make settings into links, and Linux cannot mount a link read-only. So a confined
// program can replace one in a login folder, and it is put back when that program has ended.

export function findSettingLinks(folder: LoginFolder): Link[] {
  return readFolder(folder.path)
    .filter(({ name }) => !folder.writable.some((start) => name.startsWith(start)))
    .map(({ name }) => path.join(folder.path, name))
    .flatMap((file) => {
      const target = readLink(file);
      return target === undefined ? [] : [{ path: file, target }];
    });
}

/** Returns the links that had changed. What was in their place is kept, since it may be the user's. */
export function restoreSettingLinks(links: readonly Link[]): string[] {
  const changed = links.filter((link) => readLink(link.path) !== link.target);
  for (const { path: file, target } of changed) {
    if (getStats(file)) renameSync(file, `${file}.replaced-${Date.now()}`);
    symlinkSync(target, file);
  }
  return changed.map((link) => link.path);
}
