import {
  chmodSync,
  constants,
  copyFileSync,
  lstatSync,
  readFileSync,
  readlinkSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { GitError } from "../errors.js";
import { type Manifest, type ManifestEntry, toEntry, toPath } from "./manifest.js";

/**
 * Copies a tree by reflink where the file system has them. `cp` takes half the time of Node's own
 * copy. Hard links would be quicker still, but an edit would then reach the original.
 */
export async function copyTree(from: string, to: string): Promise<void> {
  const isMac = process.platform === "darwin";
  await run(isMac ? "/bin/cp" : "cp", [isMac ? "-ac" : "-a", from, to]);
}

/**
 * The text files and links below `top` that hold the path `root`, such as a virtualenv's scripts.
 * Binary files are left out: their paths serve debuggers, and an edit would break their signature.
 */
export async function findFilesWithPath(
  top: string,
  manifest: Manifest,
  root: string,
): Promise<string[]> {
  const links = manifest.filter(
    (entry) => isLink(entry) && `${readlinkSync(toPath(top, entry[0]))}/`.startsWith(`${root}/`),
  );
  const isTopLink = isLink(manifest[0] as ManifestEntry);
  const found = isTopLink ? "" : await run("grep", ["-rlIF", "--null", "-e", root, top], [1]);
  const files = found.split("\0").filter(Boolean);
  return [
    ...links.map(([name]) => name),
    ...files.map((file) => file.slice(Buffer.byteLength(top))),
  ];
}

/** Writes one file or link of a copy again from its original, with `move` applied to its content. */
export function restoreFile(
  original: string,
  copy: string,
  entry: ManifestEntry,
  move?: { from: string; to: string },
): void {
  const [name, mode] = entry;
  const [source, target] = [toPath(original, name), toPath(copy, name)];
  const toBytes = (text: string): string => Buffer.from(text).toString("latin1");
  const moved = (bytes: string): Buffer =>
    Buffer.from(move ? bytes.split(toBytes(move.from)).join(toBytes(move.to)) : bytes, "latin1");
  rmSync(target, { recursive: true, force: true });
  if (isLink(entry)) symlinkSync(moved(readlinkSync(source, "latin1")), target);
  else {
    if (move) writeFileSync(target, moved(readFileSync(source, "latin1")));
    else copyFileSync(source, target, constants.COPYFILE_FICLONE);
    chmodSync(target, mode);
  }
  refreshEntry(copy, entry);
}

export function refreshEntry(top: string, entry: ManifestEntry): void {
  Object.assign(entry, toEntry(entry[0], lstatSync(toPath(top, entry[0]))));
}

export function isFolder([, mode]: ManifestEntry): boolean {
  return (mode & constants.S_IFMT) === constants.S_IFDIR;
}

function isLink([, mode]: ManifestEntry): boolean {
  return (mode & constants.S_IFMT) === constants.S_IFLNK;
}

/** Returns the output's bytes in Latin-1. `answers` are exit codes that are not a failure. */
function run(program: string, args: string[], answers: number[] = []): Promise<string> {
  const { execFile } = process.getBuiltinModule("node:child_process");
  const options = {
    encoding: "buffer",
    maxBuffer: 2 ** 30,
    env: { ...process.env, LC_ALL: "C" },
  } as const;
  return new Promise((resolve, reject) => {
    execFile(program, args, options, (error, stdout, stderr) => {
      if (!error || answers.includes(error.code as number))
        return resolve(stdout.toString("latin1"));
      const cause = stderr.toString().split("\n", 1)[0] || error.message;
      reject(new GitError("cache_failed", `Cannot use the install cache: ${cause}`));
    });
  });
}
