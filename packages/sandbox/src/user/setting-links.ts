import { renameSync, symlinkSync } from "node:fs";
import path from "node:path";
import { getStats, type Link, readFolder, readLink } from "../paths.js";
import type { LoginFolder } from "../policy.js";

// Dotfile managers make settings into links, and Linux cannot mount a link read-only. So a confined
// program can replace one in a login folder, and it is put back when that program has ended.

export class SettingLinks {
  readonly #watched = new Map<string, { links: Link[]; count: number }>();

  /**
   * A folder is read only while no command is using it. So a link that a command has replaced is
   * not taken for the user's, and one that the user has changed between commands stays changed.
   */
  watch(folders: readonly LoginFolder[]): { links: Link[]; restore(): string[] } {
    const entries = folders.map((folder) => {
      const entry = this.#watched.get(folder.path) ?? { links: [], count: 0 };
      if (entry.count++ === 0) entry.links = findSettingLinks(folder);
      this.#watched.set(folder.path, entry);
      return entry;
    });
    const links = entries.flatMap((entry) => entry.links);
    const restore = (): string[] => {
      for (const entry of entries.splice(0)) entry.count--;
      return restoreSettingLinks(links);
    };
    return { links, restore };
  }
}

/**
 * The known settings that are links, and the links in them, such as a skill that is kept elsewhere.
 * Any other link may be the work of an earlier command.
 */
export function listLinkedSettings(folder: LoginFolder, links: readonly Link[]): string[] {
  return Object.keys(folder.settings).flatMap((name) => {
    const setting = path.resolve(folder.path, name);
    const link = links.find((each) => each.path === setting);
    const location = link ? path.resolve(folder.path, link.target) : setting;
    const inner = readFolder(location).filter((entry) => entry.isSymbolicLink());
    return [...(link ? [location] : []), ...inner.map((entry) => path.join(location, entry.name))];
  });
}

function findSettingLinks(folder: LoginFolder): Link[] {
  return readFolder(folder.path)
    .filter(({ name }) => !folder.writable.some((start) => name.startsWith(start)))
    .map(({ name }) => path.join(folder.path, name))
    .flatMap((file) => {
      const target = readLink(file);
      return target === undefined ? [] : [{ path: file, target }];
    });
}

/** Returns the links that had changed. What was in their place is kept, since it may be the user's. */
function restoreSettingLinks(links: readonly Link[]): string[] {
  const changed = links.filter((link) => readLink(link.path) !== link.target);
  for (const { path: file, target } of changed) {
    if (getStats(file)) renameSync(file, `${file}.replaced-${Date.now()}`);
    symlinkSync(target, file);
  }
  return changed.map((link) => link.path);
}
