import { existsSync, mkdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import path from "node:path";
import { currentProcess, mayBeRunningHere } from "@tasks/process";
import { getStats, type Link, readFolder, readLink, readText } from "../paths.js";
import type { LoginFolder } from "../policy.js";

// Dotfile managers make settings into links, and Linux cannot mount a link read-only. So a confined
// program can replace one in a login folder, and it is put back when that program has ended.

/** Kept for each command that is running, where every worker finds it and no command can write. */
interface Watch {
  process: string;
  links: Link[];
}

let watchCount = 0;

/**
 * A folder is read only while no command of any process is using it. So a link that a command has
 * replaced is not taken for the user's, and one that the user has changed between commands stays changed.
 */
export function watchSettingLinks(
  folders: readonly LoginFolder[],
  home: string,
): { links: Link[]; restore(): string[] } {
  const store = locateStore(home);
  // A worker that was killed could not put its links back.
  const repaired = readWatches(store)
    .filter((watch) => !mayBeRunningHere(watch.process))
    .flatMap((watch) => endWatch(watch.file, watch.links));
  const watches = readWatches(store);
  const links = folders.flatMap((folder) => {
    const watched = watches
      .map((watch) =>
        watch.links.filter((link) => path.dirname(link.path) === path.resolve(folder.path)),
      )
      .find((each) => each.length > 0);
    return watched ?? findSettingLinks(folder);
  });
  if (links.length === 0) return { links, restore: () => repaired };
  const file = path.join(store, `${process.pid}-${watchCount++}`);
  mkdirSync(store, { recursive: true, mode: 0o700 });
  writeFileSync(`${file}.draft`, JSON.stringify({ process: currentProcess(), links }));
  renameSync(`${file}.draft`, `${file}.json`);
  return { links, restore: () => [...repaired.splice(0), ...endWatch(`${file}.json`, links)] };
}

/** Puts back the links that any process's command has replaced so far, and returns them. */
export function restoreWatchedLinks(home: string): string[] {
  return readWatches(locateStore(home)).flatMap(({ links }) => restoreSettingLinks(links));
}

function locateStore(home: string): string {
  return path.join(home, ".local/state/tasks-setting-links");
}

function endWatch(file: string, links: readonly Link[]): string[] {
  const restored = restoreSettingLinks(links);
  rmSync(file, { force: true });
  return restored;
}

function readWatches(store: string): (Watch & { file: string })[] {
  return readFolder(store).flatMap(({ name }) => {
    const file = path.join(store, name);
    const text = name.endsWith(".json") ? readText(file) : "";
    return text ? [{ ...JSON.parse(text), file }] : [];
  });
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
  // The user may have removed a whole folder since a worker was killed.
  const changed = links.filter(
    (link) => readLink(link.path) !== link.target && existsSync(path.dirname(link.path)),
  );
  for (const { path: file, target } of changed) {
    if (getStats(file)) renameSync(file, `${file}.replaced-${Date.now()}`);
    symlinkSync(target, file);
  }
  return changed.map((link) => link.path);
}
