import { createReadStream, statSync } from "node:fs";
import { getSystemErrorMap } from "node:util";
import { ImportError } from "../import-error.js";
import { assertSizeWithinLimit, toTextFile } from "../parsers/text-file.js";
import type { BackupFile } from "../readers/backup.js";
import type { Source } from "../source.js";
import { readFile } from "./detect-format.js";
import { readPath } from "./read-path.js";

/** A file or folder, text, or a stream such as standard input. `name` is for errors. */
export type ImportInput =
  | { path: string }
  | { text: string; name?: string }
  | { stream: AsyncIterable<Uint8Array>; name?: string };

export async function readInput(input: ImportInput): Promise<Source | BackupFile> {
  if ("path" in input) return openPath(input.path);
  return readStream("text" in input ? [Buffer.from(input.text)] : input.stream, input.name);
}

async function readStream(
  stream: AsyncIterable<Uint8Array> | Uint8Array[],
  name = "input",
): Promise<Source | BackupFile> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of stream) {
    bytes += chunk.length;
    assertSizeWithinLimit(name, bytes);
    chunks.push(chunk);
  }
  return readFile(toTextFile(name, Buffer.concat(chunks)));
}

async function openPath(target: string): Promise<Source | BackupFile> {
  try {
    // A pipe or a device has no size to check beforehand.
    const stats = statSync(target);
    const isStream = !stats.isFile() && !stats.isDirectory();
    return isStream ? await readStream(createReadStream(target), target) : readPath(target);
  } catch (error) {
    const { errno, path = target } = error as NodeJS.ErrnoException;
    const cause = getSystemErrorMap().get(errno ?? 0)?.[1];
    throw cause ? new ImportError(path, cause) : error;
  }
}
