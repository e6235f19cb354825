import { isUtf8 } from "node:buffer";
import path from "node:path";

// A file's name is bytes, and need not be UTF-8. In a name that is not, each byte above 127 is held
// as a lone surrogate, as in Python's "surrogateescape", so that git gets the same bytes back.

/** Decodes the records that a git command prints with `-z`. */
export function decodePaths(output: Buffer): string {
  if (isUtf8(output)) return output.toString();
  const escapeByte = (byte: string): string => String.fromCharCode(0xdc00 + byte.charCodeAt(0));
  return output
    .toString("latin1")
    .split("\0")
    .map((record) => {
      const bytes = Buffer.from(record, "latin1");
      return isUtf8(bytes) ? bytes.toString() : record.replace(/[\x80-\xff]/g, escapeByte);
    })
    .join("\0");
}

export function encodePaths(text: string): Buffer {
  const parts = text.split(/([\udc80-\udcff])/u);
  return Buffer.concat(
    parts.map((part, at) => (at % 2 ? Buffer.of(part.charCodeAt(0) - 0xdc00) : Buffer.from(part))),
  );
}

/** The path for `node:fs` of a file that git has named. */
export function toFilePath(folder: string, name: string): Buffer {
  return encodePaths(path.join(folder, name));
}

export function formatPaths(paths: string[], max = 10): string {
  const more = paths.length > max ? ` and ${paths.length - max} more` : "";
  return paths.slice(0, max).join(", ").toWellFormed() + more;
}
