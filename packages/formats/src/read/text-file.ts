import { limits } from "@tasks/core";
import { ImportError } from "../import-error.js";

/** Text with `\n` for line ends, and the name by which errors call it. */
export interface TextFile {
  name: string;
  text: string;
}

export function assertImportFits(name: string, bytes: number): void {
  if (bytes <= limits.importBytes) return;
  const cause = `an import holds at most ${limits.importBytes / 2 ** 20} MB`;
  throw new ImportError(name, cause, "limit_exceeded");
}

export function textFile(name: string, bytes: Uint8Array): TextFile {
  const text = decode(name, bytes).replace(/\r\n?/g, "\n");
  const conflict = /^<{7} /m.exec(text);
  if (conflict && /^={7}$/m.test(text)) {
    const line = text.slice(0, conflict.index).split("\n").length;
    throw new ImportError(`${name}:${line}`, "a merge conflict starts here: resolve it first");
  }
  return { name, text };
}

function decode(name: string, bytes: Uint8Array): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new ImportError(name, "not UTF-8 text: save it as UTF-8");
  }
}
