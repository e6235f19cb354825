/** What was put in a workspace to set it up, and is therefore in no commit. */
export interface PreparedFiles {
  /** Untracked paths, such as `node_modules/`. A folder ends in a slash. */
  paths: string[];
  /** The tracked files that the set-up changed, each with a hash of what it left. */
  edits?: Record<string, string>;
}

const pathSets = new WeakMap<string[], Set<string>>();

export function isPrepared({ paths }: PreparedFiles, file: string): boolean {
  const names = pathSets.get(paths) ?? new Set(paths);
  pathSets.set(paths, names);
  for (let end = file.length; end > 0; end = file.lastIndexOf("/", end - 1)) {
    const name = file.slice(0, end);
    if (names.has(name) || names.has(`${name}/`)) return true;
  }
  return false;
}

/** A gitignore pattern that matches exactly one path. */
export function toIgnorePattern(file: string): string {
  return `/${file.replace(/[\\*?[ ]/g, "\\$&").replaceAll("\n", "?")}`;
}
