import { isDeepStrictEqual } from "node:util";
import {
  type JsonArray,
  type JsonObject,
  type JsonValue,
  parseStrict,
  parseToValueStrict,
} from "jsonc-morph";
import { type ConfigFormat, isTable, type Table } from "./config-format.js";

const relaxed = { allowComments: true, allowTrailingCommas: true };

/** Claude Code ignores a whole file for one comment, so such a file is refused. */
export const plainJson: ConfigFormat = {
  name: "plain JSON, without comments or trailing commas",
  parse(text) {
    try {
      return JSON.parse(text.trim() || "{}");
    } catch (error) {
      // This parser throws a better error, which gives the line and quotes none of the file.
      parseToValueStrict(text);
      throw error;
    }
  },
  rewrite,
};

export const jsonWithComments: ConfigFormat = {
  name: "JSON",
  parse: (text) => parseToValueStrict(text, relaxed) ?? {},
  rewrite,
};

// JSON allows a lone surrogate, which truncated text can contain, but the editing parser does not.
const surrogateMask = "\uf8f0";

function rewrite(text: string, before: Table, after: Table): string {
  const masked = text.replace(/\\(?:(u)(?=d[89a-f])|.)/g, (all, u) => (u ? surrogateMask : all));
  const root = parseStrict(masked, relaxed);
  changeObject(root.asObjectOrForce(), before, after);
  return root.toString().replaceAll(surrogateMask, "\\u");
}

function changeObject(node: JsonObject, before: Table, after: Table): void {
  for (const key of new Set([...Object.keys(before), ...Object.keys(after)])) {
    const [old, value] = [before[key], after[key]];
    if (isDeepStrictEqual(old, value)) continue;
    const property = node.get(key);
    if (!property) node.append(key, value as JsonValue);
    else if (value === undefined) property.remove();
    else if (isTable(old) && isTable(value)) changeObject(node.getIfObjectOrThrow(key), old, value);
    else if (Array.isArray(old) && Array.isArray(value)) {
      changeArray(node.getIfArrayOrThrow(key), old, value);
    } else property.setValue(value as JsonValue);
  }
}

function changeArray(node: JsonArray, before: unknown[], after: unknown[]): void {
  let kept = 0;
  for (const [at, element] of node.elements().entries()) {
    if (isDeepStrictEqual(before[at], after[kept])) kept++;
    else element.remove();
  }
  for (const value of after.slice(kept)) node.append(value as JsonValue);
}
