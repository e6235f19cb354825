import {
  closeSync,
  fdatasyncSync,
  fsyncSync,
  lchownSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  unlinkSync,
  writeFileSync,
} from "node:fs";
import path from "node:path";
import { TaskError } from "../errors.js";
import { wallClockMs } from "../time.js";

/** Only the owner may read a list. */
const privateFile = 0o600;

export function getErrorCode(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

/** The result, or undefined when the file or folder is not there. */
export function ignoreMissing<Value>(operation: () => Value): Value | undefined {
  try {
    return operation();
  } catch (error) {
    if (getErrorCode(error) === "ENOENT") return undefined;
    throw error;
  }
}

export function readText(file: string): string | undefined {
  return ignoreMissing(() => readFileSync(file, "utf8"));
}

export function listFolder(folder: string): string[] {
  return ignoreMissing(() => readdirSync(folder)) ?? [];
}

/** Whether this call is the one that removed the file. */
export function removeFile(file: string): boolean {
  return ignoreMissing(() => unlinkSync(file) ?? true) ?? false;
}

/**
 * Gives a file that root has created to the owner of its folder, who could otherwise not read it.
 * It never follows a link, so the folder's owner cannot use this to take another file.
 */
function inheritOwner(file: string): void {
  if (process.geteuid?.() !== 0) return;
  const { uid, gid } = statSync(path.dirname(file));
  try {
    if (uid !== 0) lchownSync(file, uid, gid);
  } catch (error) {
    // Some mounts report a fixed owner and refuse to change it. Their files are readable anyway.
    if (!["EPERM", "EINVAL", "ENOTSUP"].includes(getErrorCode(error) ?? "")) throw error;
  }
}

export function openFile(file: string, flags: string | number): number {
  const descriptor = openSync(file, flags, privateFile);
  try {
    if (flags !== "r") inheritOwner(file);
    return descriptor;
  } catch (error) {
    closeSync(descriptor);
    throw error;
  }
}

/** Writes a file in place, without flushing it. */
export function writePrivateFile(file: string, text: string, flag = "w"): void {
  writeFileSync(file, text, { flag, mode: privateFile });
  inheritOwner(file);
}

export function withFile<Value>(
  file: string,
  flags: string | number,
  use: (descriptor: number) => Value,
): Value {
  const descriptor = openFile(file, flags);
  try {
    return use(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** Makes the creations, renames and removals in a folder survive a power cut. */
export function syncFolder(folder: string): void {
  if (process.platform !== "win32") withFile(folder, "r", fsyncSync);
}

export function makeFolder(folder: string): void {
  const first = mkdirSync(folder, { recursive: true, mode: 0o700 });
  if (first === undefined) return;
  const created: string[] = [];
  for (let each = folder; each.length >= first.length; each = path.dirname(each))
    created.unshift(each);
  for (const each of created) {
    inheritOwner(each);
    syncFolder(path.dirname(each));
  }
}

export function uniqueToken(): string {
  return `${wallClockMs().toString(36)}-${Math.random().toString(36).slice(2, 10)}`;
}

export function writeDurably(file: string, text: string): void {
  withFile(file, "wx", (descriptor) => {
    writeFileSync(descriptor, text);
    fdatasyncSync(descriptor);
  });
}

/** Replaces a small file, whole and durably, by way of a temporary one in `staging`. */
export function replaceFile(file: string, text: string, staging: string): void {
  const temporary = path.join(staging, uniqueToken());
  try {
    writeDurably(temporary, text);
    renameSync(temporary, file);
  } catch (error) {
    rmSync(temporary, { force: true });
    throw error;
  }
  syncFolder(path.dirname(file));
}

const causes: Record<string, string> = {
  ENOSPC: "the disk is full",
  EDQUOT: "the disk quota is used up",
  EROFS: "the file system is read-only",
  EACCES: "permission is denied",
  EPERM: "permission is denied",
  ENOTDIR: "part of the path is not a folder",
};

/** Turns a failed system call into an error for the user, and leaves other errors alone. */
export function toStorageError(error: unknown, folder: string): unknown {
  if (!(error instanceof Error) || error instanceof TaskError || !getErrorCode(error)) return error;
  const cause = causes[getErrorCode(error) ?? ""];
  const { code, path: place } = error as NodeJS.ErrnoException;
  const at = place?.startsWith(folder + path.sep) ? ` at ${path.relative(folder, place)}` : "";
  const detail = cause ? `${cause} (${code}${at})` : error.message;
  return new TaskError("storage_failed", `Cannot use the list in ${folder}: ${detail}.`, {
    cause: error,
  });
}
