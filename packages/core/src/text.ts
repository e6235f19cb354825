// Control characters can move the cursor, and bidirectional marks can reorder the displayed text.
const unsafe = /[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu;

/** Users' text, safe to print: line breaks and tabs stay, other control characters show as escapes. */
export function printable(text: string): string {
  return text
    .replace(/\r\n?|[\u0085\u2028\u2029]/g, "\n")
    .replace(unsafe, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** Users' text as one printable line, so that it cannot forge another. */
export function singleLine(text: string): string {
  return printable(text).replace(/[\n\t]+/g, " ");
}

/** The text, cut short with `…` if it is longer than `length`, and never inside a character. */
export function clip(text: string, length: number): string {
  if (text.length <= length) return text;
  return `${text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, "")}…`;
}
