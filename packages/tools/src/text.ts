import { printable, singleLine } from "@tasks/core";

/** The maximum size of a reply, including its notices. */
export const maxReplyBytes = 20_000;

/** The maximum size of a tool's own text. The rest of the reply is reserved for notices. */
export const maxResultBytes = 15_000;

// A model trusts these tags as coming from its host. Other tags are kept, since tasks quote code.
const hostTag = /<(?=\s*\/?\s*(?:system-reminder|task-notification|tool_result|function_result))/gi;

/** Users' text, with later lines indented so that they cannot imitate the tool's own output. */
export function toSafeText(text: string): string {
  return printable(text).replace(hostTag, "&lt;").replaceAll("\n", "\n  ");
}

/** Users' text as one line of at most `bytes`. */
export function toSafeLine(text: string, bytes = Infinity): string {
  return truncate(singleLine(text).replace(hostTag, "&lt;"), bytes);
}

export function byteLength(text: string): number {
  return Buffer.byteLength(text);
}

/** The longest start of the text that is whole characters and fits in `bytes` of UTF-8. */
export function sliceBytes(text: string, bytes: number): string {
  return text.slice(0, new TextEncoder().encodeInto(text, new Uint8Array(bytes)).read);
}

/** The text, or as much as fits in `bytes` with an ellipsis. */
export function truncate(text: string, bytes: number): string {
  return byteLength(text) <= bytes ? text : `${sliceBytes(text, bytes - byteLength("…"))}…`;
}

/** The size of the texts with two line breaks before each. */
export function totalBytes(texts: readonly string[]): number {
  return texts.reduce((sum, text) => sum + byteLength(text) + 2, 0);
}

/** How many of the texts, from the first, fit in `bytes` with two line breaks before each. */
export function countFitting(texts: readonly string[], bytes: number): number {
  let room = bytes;
  const first = texts.findIndex((text) => {
    room -= byteLength(text) + 2;
    return room < 0;
  });
  return first < 0 ? texts.length : first;
}

/** Truncates the longest lines to equal sizes until the lines together fit in `bytes`. */
export function truncateToFit(lines: readonly string[], bytes: number): string[] {
  const sizes = lines.map(byteLength).sort((a, b) => a - b);
  let room = bytes - lines.length;
  for (const [position, size] of sizes.entries()) {
    const share = Math.floor(room / (sizes.length - position));
    if (size > share) return lines.map((line) => truncate(line, share));
    room -= size;
  }
  return [...lines];
}
