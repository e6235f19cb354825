import { appendFileSync, createReadStream, mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { getSystemErrorMap } from "node:util";
import { limits } from "@tasks/core";
import { ImportError } from "../import-error.js";
import { assertSizeWithinLimit, toTextFile } from "../parsers/text-file.js";
import type { BackupFile } from "../readers/backup.js";
import type { Source } from "../source.js";
import { readFile } from "./detect-format.js";
import { isBackupFile, LargeBackup, startsLikeBackup } from "./large-backup.js";
import { readPath } from "./read-path.js";

/** A file or folder, text, or a stream such as standard input. `name` is for errors. */
export type ImportInput =
  | { path: string }
  | { text: string; name?: string }
  | { stream: AsyncIterable<Uint8Array>; name?: string };

type Input = Source | BackupFile;

/** `cleanUps` collects what must be done once the result has been used. */
export async function readInput(input: ImportInput, cleanUps: (() => void)[]): Promise<Input> {
  if ("path" in input) return openPath(input.path, cleanUps);
  return readStream(
    "text" in input ? [Buffer.from(input.text)] : input.stream,
    cleanUps,
    input.name,
  );
}

async function readStream(
  stream: AsyncIterable<Uint8Array> | Uint8Array[],
  cleanUps: (() => void)[],
  name = "input",
): Promise<Input> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  let spool: string | undefined;
  for await (const chunk of stream) {
    bytes += chunk.length;
    chunks.push(chunk);
    if (!spool && bytes > limits.importBytes && startsLikeBackup(Buffer.concat(chunks, 100))) {
      // A large backup is read twice, which a stream does not allow.
      const folder = mkdtempSync(join(tmpdir(), "tasks-backup-"));
      cleanUps.push(() => rmSync(folder, { recursive: true, force: true }));
      spool = join(folder, "backup.jsonl");
    }
    if (spool) for (const each of chunks.splice(0)) appendFileSync(spool, each);
    else assertSizeWithinLimit(name, bytes);
  }
  return spool ? new LargeBackup(spool, name) : readFile(toTextFile(name, Buffer.concat(chunks)));
}

async function openPath(target: string, cleanUps: (() => void)[]): Promise<Input> {
  try {
    // A pipe or a device has no size to check beforehand.
    const stats = statSync(target);
    const isStream = !stats.isFile() && !stats.isDirectory();
    if (isStream) return await readStream(createReadStream(target), cleanUps, target);
    const isLargeBackup = stats.isFile() && stats.size > limits.importBytes && isBackupFile(target);
    return isLargeBackup ? new LargeBackup(target, target) : readPath(target);
  } catch (error) {
    const { errno, path = target } = error as NodeJS.ErrnoException;
    const cause = getSystemErrorMap().get(errno ?? 0)?.[1];
    throw cause ? new ImportError(path, cause) : error;
  }
}
