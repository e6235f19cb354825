import { limits } from "@tasks/core";
import { ImportError } from "../import-error.js";

/** Text with `\n` for line ends, and the name to use in error messages. */
export interface TextFile {
  name: string;
  text: string;
}

export function assertImportFits(name: string, bytes: number): void {
  if (bytes <= limits.importBytes) return;
  const cause = `an import holds at most ${limits.importBytes / 2 ** 20} MB`;
  throw new ImportError(name, cause, "limit_exceeded");
}

export function toTextFile(name: string, bytes: Uint8Array): TextFile {
  const text = decode(name, bytes).replace(/\r\n?/g, "\n");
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
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new ImportError(name, "not UTF-8 text: save it as UTF-8");
  }
}
