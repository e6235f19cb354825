import { createHash } from "node:crypto";
import {
  chmodSync,
  constants,
  copyFileSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  type Stats,
} from "node:fs";
import { rm } from "node:fs/promises";
import path from "node:path";

/** Removes a folder, even one with read-only folders in it, such as Go's module cache. */
export async function removeFolder(folder: string): Promise<void> {
  const remove = (): Promise<void> => rm(folder, { recursive: true, force: true, maxRetries: 2 });
  await remove().catch(() => {
    makeWritable(folder);
    return remove();
  });
}

function makeWritable(folder: string): void {
  if (!lstatSync(folder, { throwIfNoEntry: false })?.isDirectory()) return;
  chmodSync(folder, 0o700);
  for (const name of readdirSync(folder)) makeWritable(path.join(folder, name));
}

/** Undefined if there is no such file, as when a folder on its path has become a file. It does not follow a link. */
export function readStats(file: string | Buffer): Stats | undefined {
  try {
    return lstatSync(file, { throwIfNoEntry: false });
  } catch (error) {
    if (/^(?:ENOTDIR|ELOOP)$/.test((error as NodeJS.ErrnoException).code ?? "")) return undefined;
    throw error;
  }
}

/** Identifies a file's content. An empty string if there is no such plain file. */
export function hashFile(file: string | Buffer): string {
  if (!readStats(file)?.isFile()) return "";
  return createHash("sha256").update(readFileSync(file)).digest("hex").slice(0, 16);
}

/**
 * Gives the user's repository the LFS files that a workspace added. LFS reads the user's through
 * the alternates, and a shared store would be emptied by `git lfs prune` in the workspace.
 */
export function copyLfsObjects(fromGitDir: string, toGitDir: string): void {
  const [from, to] = [
    path.join(fromGitDir, "lfs", "objects"),
    path.join(toGitDir, "lfs", "objects"),
  ];
  for (const name of existsSync(from)
    ? readdirSync(from, { recursive: true, encoding: "utf8" })
    : []) {
    const target = path.join(to, name);
    if (!/[0-9a-f]{64}$/.test(name) || existsSync(target)) continue;
    mkdirSync(path.dirname(target), { recursive: true });
    copyFileSync(path.join(from, name), `${target}.${process.pid}`, constants.COPYFILE_FICLONE);
    renameSync(`${target}.${process.pid}`, target);
  }
}
