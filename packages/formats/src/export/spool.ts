import { randomUUID } from "node:crypto";
import { closeSync, openSync, readSync, unlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { TaskError } from "@tasks/core";

const maxBufferLength = 4 * 2 ** 20;

/** Holds text for later: a little in memory, and the rest in a temporary file. */
export class Spool {
  #buffer = "";
  #descriptor?: number;

  write(text: string): void {
    this.#buffer += text;
    if (this.#buffer.length < maxBufferLength) return;
    try {
      this.#descriptor ??= openUnnamedFile();
      writeFileSync(this.#descriptor, this.#buffer);
    } catch (cause) {
      const problem = `Cannot write a temporary file in ${tmpdir()}: ${(cause as Error).message}.`;
      throw new TaskError("storage_failed", `${problem} Set TMPDIR to another folder.`, { cause });
    }
    this.#buffer = "";
  }

  *read(): Generator<string> {
    const bytes = Buffer.alloc(65_536);
    const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
    for (let position = 0; this.#descriptor !== undefined; ) {
      const length = readSync(this.#descriptor, bytes, 0, bytes.length, position);
      if (length === 0) break;
      position += length;
      yield decoder.decode(bytes.subarray(0, length), { stream: true });
    }
    yield this.#buffer;
  }

  clear(): void {
    if (this.#descriptor !== undefined) closeSync(this.#descriptor);
    this.#descriptor = undefined;
    this.#buffer = "";
  }
}

/** The name is removed at once, so that not even a kill leaves the text on disk. */
function openUnnamedFile(): number {
  const file = path.join(tmpdir(), `tasks-export-${randomUUID()}`);
  const descriptor = openSync(file, "wx+", 0o600);
  unlinkSync(file);
  return descriptor;
}
