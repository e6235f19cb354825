import { isInside, resolvePath } from "./paths.js";

/**
 * - `write` also permits connecting to the Unix sockets there.
 * - `hidden` cannot be read or written.
 * - `scratch` hides a folder too. On Linux it is replaced by an empty one that ends with the command.
 */
export type Access = "read" | "write" | "hidden" | "scratch";

export interface Rule {
  /** An absolute path. One that does not exist is ignored. */
  path: string;
  access: Access;
}

/**
 * A folder in which a program keeps its login beside its settings. A login file is replaced by a
 * rename, so it can only be shared by sharing its folder. What is not named here is read-only.
 */
export interface LoginFolder {
  path: string;
  /** The beginnings of the names that stay writable, which covers their temporary files and locks. */
  writable: readonly string[];
  /** The names of sessions, logs and caches, which the sandbox keeps apart. A folder's ends in "/". */
  private: readonly string[];
  /**
   * Settings and hooks that must be read-only even if they do not exist yet, each with the content
   * that means "none". A folder's name ends in "/".
   */
  settings: Readonly<Record<string, string>>;
}

/** What a command can reach. The rest of the file system is read-only, and the network is open. */
export interface Policy {
  /** The rule with the longest path decides. Of two for one path, the later does. */
  rules: readonly Rule[];
  /** `store` is where the private entries are kept. */
  loginFolders?: readonly (LoginFolder & { store: string })[];
  /**
   * On Linux, kill every process when the command exits or its starter dies. Leave it off where
   * the caller ends them itself, so that they have time to clean up.
   */
  killOnExit?: boolean;
  /** On Linux, a folder to create in a writable one, once all else is set up. The command cannot remove it. */
  marker?: string;
}

/** Rules with real paths, each path once, and a folder before what is in it. */
export function sortRules<Each extends Rule>(rules: readonly Each[]): Each[] {
  const byPath = new Map<string, Each>();
  for (const rule of rules) {
    const path = resolvePath(rule.path)?.real;
    if (path) byPath.set(path, { ...rule, path });
  }
  return [...byPath.values()].sort((a, b) => a.path.length - b.path.length);
}

/** What sorted rules say of a real path. */
export function getAccess(sorted: readonly Rule[], path: string): Access {
  return sorted.findLast((rule) => isInside(rule.path, path))?.access ?? "read";
}
