import { createHash } from "node:crypto";
import { singleLine } from "@tasks/core";

/** Text as one printable line, cut to at most `most` characters. */
export function oneLine(text: string, most = Number.POSITIVE_INFINITY): string {
  const line = singleLine(text).trim();
  if (line.length <= most) return line;
  const characters = [...line];
  return characters.length <= most ? line : `${characters.slice(0, most - 1).join("")}…`;
}

/** The first words of a text as a name: `write-the-api`. */
export function slugOf(text: string): string {
  const words = text.toLowerCase().match(/[\p{L}\p{M}\p{N}]{1,24}/gu) ?? ["task"];
  return words.slice(0, 4).join("-");
}

export function shortHash(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 8);
}
