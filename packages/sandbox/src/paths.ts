import type { Dirent, Stats } from "node:fs";
import { lstatSync, readdirSync, readFileSync, readlinkSync, realpathSync } from "node:fs";
import path from "node:path";

export interface Link {
  path: string;
  target: string;
}

/** Whether `location` is `folder` or lies under it. Both must be absolute and normalized. */
export function isInside(folder: string, location: string): boolean {
  return folder === "/" || location === folder || location.startsWith(`${folder}/`);
}

/** The real path of an existing file, and the links that lead there. */
export function resolvePath(location: string): { real: string; links: Link[] } | undefined {
  const real = attempt(() => realpathSync.native(location));
  if (real === undefined) return undefined;
  return { real, links: real === location ? [] : findLinks(location) };
}

function findLinks(location: string): Link[] {
  let current = "/";
  const names = location.split("/");
  for (const [index, name] of names.entries()) {
    const next = path.join(current, name);
    const target = readLink(next);
    if (target !== undefined) {
      const rest = [target.startsWith("/") ? "" : current, target, ...names.slice(index + 1)];
      return [{ path: next, target }, ...findLinks(rest.join("/"))];
    }
    current = next;
  }
  return [];
}

/** In a user namespace, root cannot enter another user's private folder. This finds one on a path. */
export function findClosedToRoot(location: string): string | undefined {
  if (process.getuid?.() !== 0 || location === path.dirname(location)) return undefined;
  const stats = getStats(location);
  const mayEnter = stats && process.getgroups?.().includes(stats.gid) ? 0o010 : 0o001;
  const isClosed = stats?.isDirectory() && stats.uid !== 0 && !(stats.mode & mayEnter);
  return isClosed ? location : findClosedToRoot(path.dirname(location));
}

// What cannot be read here cannot be read in the sandbox either, so these treat it as absent.

export function readLink(file: string): string | undefined {
  return getStats(file)?.isSymbolicLink() ? attempt(() => readlinkSync(file)) : undefined;
}

/** Does not follow a link. */
export function getStats(file: string): Stats | undefined {
  return attempt(() => lstatSync(file, { throwIfNoEntry: false }));
}

export function readText(file: string): string {
  return attempt(() => readFileSync(file, "utf8")) ?? "";
}

export function readFolder(folder: string): Dirent[] {
  return attempt(() => readdirSync(folder, { withFileTypes: true })) ?? [];
}

function attempt<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
