import { parse, type ValueNode } from "@humanwhocodes/momoa";
import { ImportError } from "../import-error.js";
import type { Located, Path } from "./fields.js";
import type { TextFile } from "./text-file.js";

/** Finding a line takes many times the text's size in memory, so longer texts get none. */
const maxLocatedLength = 4 * 2 ** 20;

/** Parses a file that holds one JSON document, or one on each line. */
export function* parseJsonValues({ name, text }: TextFile): Generator<Located> {
  if (!isJsonLines(text)) {
    const hasLines = text.length <= maxLocatedLength;
    return yield parseJson(text, (path) => (hasLines ? `${name}:${findLine(text, path)}` : name));
  }
  for (const [index, line] of text.split("\n").entries()) {
    if (line.trim() !== "") yield parseJson(line, () => `${name}:${index + 1}`);
  }
}

function isJsonLines(text: string): boolean {
  // Not `.`, which stops at U+2028, and JSON allows that in a string.
  const [, firstLine = "", next] = /^\s*([^\n]*)\s*(\S)?/.exec(text) ?? [];
  if (next === undefined || !firstLine.startsWith("{")) return false;
  // If the first line is broken, the error should still name the line.
  return isJson(firstLine) || (next === "{" && !isJson(text));
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

export function parseJson(text: string, locate: Located["locate"]): Located {
  try {
    return { value: JSON.parse(text), locate };
  } catch (error) {
    const cause = (error as Error).message.replace(/\s+/g, " ");
    throw new ImportError(locate([]), `not valid JSON (${cause})`);
  }
}

/**
 * Returns the line of the value at `path` or, for invalid JSON, of the syntax error. `JSON.parse`
 * is far faster but reports no line numbers, so this parser runs only for an error.
 */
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
