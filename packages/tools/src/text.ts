import { printable, singleLine } from "@tasks/core";

/** The most that a reply holds, with all that rides on it. */
export const replyBytes = 20_000;

/** The most that a tool's own text holds, so that a notice always has room beside it. */
export const resultBytes = 15_000;

// A model takes these tags for its host's word. Others stay as written, since tasks quote code.
const hostTag = /<(?=\s*\/?\s*(?:system-reminder|task-notification|tool_result|function_result))/gi;

/** Users' text, with its later lines indented so that none passes for a line of ours. */
export function safeText(text: string): string {
  return printable(text).replace(hostTag, "&lt;").replaceAll("\n", "\n  ");
}

// Printable ASCII with no "<", which most subjects are, needs no work.
const plainLine = /^[ -;=-~]*$/;

/** Users' text as one line of at most `bytes`. */
export function safeLine(text: string, bytes = Infinity): string {
  if (text.length <= bytes && plainLine.test(text)) return text;
  return cut(singleLine(text).replace(hostTag, "&lt;"), bytes);
}

export function sizeOf(text: string): number {
  return Buffer.byteLength(text);
}

/** The longest start of the text that is whole characters and fits in `bytes` of UTF-8. */
export function startOf(text: string, bytes: number): string {
  return text.slice(0, new TextEncoder().encodeInto(text, new Uint8Array(bytes)).read);
}

/** The text, or as much as fits in `bytes` with an ellipsis. */
export function cut(text: string, bytes: number): string {
  return sizeOf(text) <= bytes ? text : `${startOf(text, bytes - sizeOf("…"))}…`;
}

/** The size of the texts with two line breaks before each. */
export function sizeTogether(texts: readonly string[]): number {
  return texts.reduce((sum, text) => sum + sizeOf(text) + 2, 0);
}

/** How many of the texts, from the first, fit in `bytes` with two line breaks before each. */
export function countFitting(texts: readonly string[], bytes: number): number {
  let room = bytes;
  const first = texts.findIndex((text) => {
    room -= sizeOf(text) + 2;
    return room < 0;
  });
  return first < 0 ? texts.length : first;
}

/** Cuts the longest lines, all to one size, until the lines together fit in `bytes`. */
export function shareRoom(lines: readonly string[], bytes: number): string[] {
  const sizes = lines.map(sizeOf).sort((a, b) => a - b);
  let room = bytes - lines.length;
  for (const [position, size] of sizes.entries()) {
    const share = Math.floor(room / (sizes.length - position));
    if (size > share) return lines.map((line) => cut(line, share));
    room -= size;
  }
  return [...lines];
}
