import { clip } from "@tasks/core";

export type Lines = string | false | undefined | Lines[];

export interface Item {
  text: string;
  attributes?: string;
}

/** There can be any number of blockers and notes, so each kind gets this much of a prompt. */
const maxCharactersOfKind = 20_000;
const minCharactersEach = 300;

const tags = `task subject description metadata part-of blocker note failure landed conflicts
  markerless diff test-diff result plan goal file answer beside later other-task done files changes`;
const ownTags = new RegExp(`<(?=\\s*/?\\s*(?:${tags.split(/\s+/).join("|")})(?![\\w-]))`, "gi");

export function join(lines: Lines[]): string {
  return lines
    .flatMap((line) =>
      Array.isArray(line) ? join(line) || [] : typeof line === "string" ? line : [],
    )
    .join("\n");
}

export function bullets(lines: (string | false | undefined)[]): string[] {
  return lines.filter(Boolean).map((line) => `- ${line}`);
}

export function newestThatFit(tag: string, items: Item[]): string[] {
  const kept = items.slice(-Math.floor(maxCharactersOfKind / minCharactersEach));
  const share = findShare(kept.map(({ text }) => text.length));
  const elements = kept.map(({ text, attributes }) => element(tag, clip(text, share), attributes));
  const leftOut = items.length - kept.length;
  return leftOut > 0 ? [`(${leftOut} earlier ones are left out.)`, ...elements] : elements;
}

/** The length at which the longest texts are cut. Short ones leave their room to the others. */
function findShare(lengths: number[]): number {
  let left = maxCharactersOfKind;
  for (const [at, length] of lengths.sort((a, b) => a - b).entries()) {
    const share = Math.floor(left / (lengths.length - at));
    if (length > share) return share;
    left -= length;
  }
  return maxCharactersOfKind;
}

/** Only the prompts' own tags are escaped, so that code in a description stays as it was written. */
export function element(tag: string, text: string, attributes = ""): string {
  return `<${tag}${attributes}>${text.trim().replace(ownTags, "&lt;")}</${tag}>`;
}
