import { getBOMEncoding, TextDecoder } from "@exodus/bytes/encoding-lite.js";
import { ImportError } from "../import-error.js";
import { assertWithinLimit } from "../import-limits.js";

/** Text with `\n` for line ends, and the name to use in error messages. */
export interface TextFile {
  name: string;
  text: string;
  /** The path by which an agent in the project can open the file, if it is on disk. */
  projectPath?: string;
}

export function assertSizeWithinLimit(name: string, bytes: number): void {
  assertWithinLimit("MB", bytes / 2 ** 20, () => name);
}

export function toTextFile(name: string, bytes: Uint8Array): TextFile {
  const decoded = decode(name, bytes);
  const lineEnd = /\r\n?|\n/g;
  const locate = (): string => name;
  for (let count = 1; lineEnd.test(decoded); count++) assertWithinLimit("lines", count, locate);

  const text = decoded.replace(/\r\n?/g, "\n");
  const line = findConflictLine(text);
  if (line)
    throw new ImportError(`${name}:${line}`, "a merge conflict starts here: resolve it first");
  return { name, text };
}

/** Ignores markers inside a code fence, where a task may be quoting a conflict. */
function findConflictLine(text: string): number | undefined {
  if (!/^={7}$/m.test(text)) return undefined;
  let isFenced = false;
  for (const [index, line] of text.split("\n").entries()) {
    if (/^\s*(```[^`]*$|~~~)/.test(line)) isFenced = !isFenced;
    else if (!isFenced && line.startsWith("<<<<<<< ")) return index + 1;
  }
  return undefined;
}

function decode(name: string, bytes: Uint8Array): string {
  try {
    return new TextDecoder(getBOMEncoding(bytes) ?? "utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new ImportError(
      name,
      "not UTF-8 text, or UTF-16 with a byte order mark: save it as UTF-8",
    );
  }
}
