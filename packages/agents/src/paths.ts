import { existsSync, realpathSync } from "node:fs";
import path from "node:path";

/** The real path of a file that need not exist yet. */
export function resolveLinks(location: string): string {
  if (existsSync(location)) return realpathSync(location);
  const absolute = path.resolve(location);
  return path.join(resolveLinks(path.dirname(absolute)), path.basename(absolute));
}

/** Whether `location` is `folder` or lies under it. */
export function isInside(folder: string, location: string): boolean {
  return path.relative(folder, location).split(path.sep)[0] !== "..";
}

/** The top of the git checkout that holds a folder, or the folder itself outside any. */
export function findCheckoutRoot(folder: string): string {
  for (let current = folder; current !== path.dirname(current); current = path.dirname(current)) {
    if (existsSync(path.join(current, ".git"))) return current;
  }
  return folder;
}
