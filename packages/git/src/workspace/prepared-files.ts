import { existsSync, lstatSync, readdirSync, realpathSync, rmSync } from "node:fs";
import path from "node:path";

/** Untracked paths that were put in a workspace to set it up, such as `node_modules/`. */
export interface PreparedFiles {
  /** Each path, with the number of files in it. A folder ends in a slash. */
  fileCounts: Record<string, number>;
  /** When the set-up ended. Anything newer is an attempt's doing. */
  endedAt: number;
  /** The tracked files that the set-up changed, each with a hash of what it left. */
  edits?: Record<string, string>;
}

export function recordPrepared(folder: string, paths: string[]): PreparedFiles {
  const counts = paths.map((name) => [name, [...walk(path.join(folder, name))].length]);
  return { fileCounts: Object.fromEntries(counts), endedAt: Date.now() + 1 };
}

export function isPrepared({ fileCounts }: PreparedFiles, file: string): boolean {
  for (let end = file.length; end > 0; end = file.lastIndexOf("/", end - 1)) {
    const name = file.slice(0, end);
    if (Object.hasOwn(fileCounts, name) || Object.hasOwn(fileCounts, `${name}/`)) return true;
  }
  return false;
}

/**
 * Removes what an attempt added to the prepared paths, and returns those that are then as the
 * set-up left them. One whose own files were changed or removed cannot be trusted.
 */
export function restorePrepared(folder: string, { fileCounts, endedAt }: PreparedFiles): string[] {
  return Object.keys(fileCounts).filter((name) => {
    const parent = path.dirname(path.join(realpathSync(folder), name));
    // A link on the way would lead out of the workspace.
    if (!existsSync(parent) || realpathSync(parent) !== parent) return false;
    let count = 0;
    for (const { file, mtimeMs } of walk(path.join(folder, name))) {
      if (mtimeMs > endedAt) rmSync(file);
      else count++;
    }
    return count === fileCounts[name];
  });
}

/** A gitignore pattern that matches exactly one path. */
export function toIgnorePattern(file: string): string {
  return `/${file.replace(/[\\*?[ ]/g, "\\$&").replaceAll("\n", "?")}`;
}

function* walk(file: string): Generator<{ file: string; mtimeMs: number }> {
  // Without its slash, so that a folder that has become a link is not followed.
  const stats = lstatSync(path.resolve(file), { throwIfNoEntry: false });
  if (!stats) return;
  if (!stats.isDirectory()) return yield { file, mtimeMs: stats.mtimeMs };
  for (const name of readdirSync(file)) yield* walk(path.join(file, name));
}
