import { parse, type ValueNode } from "@humanwhocodes/momoa";
import { ImportError } from "../import-error.js";
import type { Located, Path } from "./fields.js";
import type { TextFile } from "./text-file.js";

/** Parses a file that holds one JSON document, or one on each line. */
export function parseJsonValues(file: TextFile): Located[] {
  // Not `.`, which stops at U+2028, and JSON allows that in a string.
  const [firstLine = "", rest] = /^\s*([^\n]*)\s*(\S)?/.exec(file.text)?.slice(1) ?? [];
  const looksComplete = /^\s*\{.*\}\s*$/s.test(firstLine);
  const isLines = rest !== undefined && (looksComplete || /^\s*\{[^\n]*\n\s*\{"/.test(file.text));
  if (!isLines) return [parseJson(file.text, (line) => `${file.name}:${line}`)];
  return file.text
    .split("\n")
    .flatMap((line, index) =>
      line.trim() === "" ? [] : parseJson(line, () => `${file.name}:${index + 1}`),
    );
}

/** `JSON.parse` is far faster but reports no line numbers, so the slower parser runs only for an error. */
function parseJson(text: string, formatPlace: (line: number) => string): Located {
  try {
    return { value: JSON.parse(text), locate: (path) => formatPlace(findLine(text, path)) };
  } catch (error) {
    const line = findLine(text, []);
    const cause = (error as Error).message.replace(/\s+/g, " ");
    throw new ImportError(formatPlace(line), `not valid JSON (${cause})`);
  }
}

/** Returns the line of the value at `path` or, for invalid JSON, of the syntax error. */
function findLine(text: string, path: Path): number {
  try {
    return path.reduce(findChild, parse(text).body).loc.start.line;
  } catch (error) {
    return (error as { line?: number }).line ?? 1;
  }
}

function findChild(node: ValueNode, step: string | number): ValueNode {
  if (node.type === "Array") return node.elements[Number(step)]?.value ?? node;
  if (node.type !== "Object") return node;
  return node.members.findLast(({ name }) => "value" in name && name.value === step)?.value ?? node;
}
