import { parsePriority } from "../status-and-priority.js";

/** An item's text, split into its subject and the `(name: value)` groups that end it. */
export interface Annotated {
  subject: string;
  /** The subject as written, with its escapes. */
  written: string;
  values: Partial<Record<"id" | "priority" | "owner" | "hold" | "result", string>>;
  after: string[];
  labels: string[];
}

const dependencyWords = "after|depends on|depends|dependencies|blocked by";
const names = `${dependencyWords}|id|priority|owner|labels?|hold|result`;
const pair = new RegExp(`^\\s*(${names})\\s*:(.*)$`, "is");
const nextPair = new RegExp(String.raw`[;,](?=\s*(?:${names})\s*:)(?<=(?<!\\)(?:\\\\)*.)`, "i");
const opensGroup = new RegExp(`\\(\\s*(?:${names})\\b`, "i");
/** `(depends on T012)` in an item's text, but not `(after the launch)`. */
const remark = new RegExp(
  String.raw`(?<!\\)[(\[](?!after (?!(?:task |step |#)?[a-z]{0,8}-?\d))(?:${dependencyWords})\b:?([^()\[\]]+)[)\]]`,
  "gi",
);
/** `Depends on: T012` as a line of its description. */
const field =
  /^[ \t]*(?:[-*+] )?[*_]*(?:depends(?: on)?|dependencies|blocked by)[*_]*:[*_]*(.+)/gim;

export function parseAnnotations(text: string): Annotated {
  const found: Omit<Annotated, "subject" | "written"> = { values: {}, after: [], labels: [] };
  let written = text.trim();
  for (let start = findGroupStart(written); start > 0; start = findGroupStart(written)) {
    const pairs = parsePairs(written.slice(start + 1, -1));
    if (!pairs) break;
    for (const [name, value] of pairs) {
      if (name.startsWith("label")) found.labels = splitList(value).concat(found.labels);
      else if (dependencyWords.split("|").includes(name)) found.after.unshift(value);
      else found.values[name as keyof Annotated["values"]] = unescapeMarkdown(value);
    }
    written = written.slice(0, start).trimEnd();
  }
  return { ...found, written, subject: unescapeMarkdown(written) };
}

/** Returns the names in each remark such as `(depends on T012)`, which stays in the subject. */
export function findDependencyRemarks(subject: string): string[] {
  return [...subject.matchAll(remark)].map(([, names = ""]) =>
    names.split(nextPair, 1).join().trim(),
  );
}

/** Returns the names on each line such as `Depends on: T012`. */
export function findDependencyFields(description: string): string[] {
  return [...description.matchAll(field)].map(([, names = ""]) => names.trim());
}

/** Splits a list such as `a, "b, c", d`. */
export function splitList(text: string): string[] {
  const items = text.match(/\s*"[^"]*"\s*(?=,|$)|(?:\\.?|[^,\\])+/g) ?? [];
  return items
    .map((item) => unescapeMarkdown(item.trim().replace(/^"(.*)"$/, "$1")))
    .filter(Boolean);
}

/** Escapes a subject so that it is not parsed as HTML, a link or an annotation. */
export function escapeSubject(subject: string): string {
  const isPlain = !/[\\<[]/.test(subject) && !opensGroup.test(subject) && !subject.match(remark);
  const escaped = isPlain ? subject : subject.replace(/[\\<[\]()`:]/g, "\\$&");
  // `1\.1` is not read as the numbering of an ordered plan.
  return escaped.replace(/^([*_]*\d+)\./, "$1\\.");
}

export function escapeValue(value: string): string {
  return value.replace(/[\\<[\]()`;,"]/g, "\\$&");
}

export function unescapeMarkdown(text: string): string {
  return text.replace(/\\([!-/:-@[-`{-~])|`[^`]*`/g, (whole, escaped) => escaped ?? whole);
}

/** Returns the index of the `(` that matches the final `)`, if a space precedes it, or else -1. */
function findGroupStart(text: string): number {
  let depth = 0;
  for (let at = text.length - 1; at > 0; at--) {
    if ((text[at] === "(" || text[at] === ")") && !isEscaped(text, at)) {
      depth += text[at] === ")" ? 1 : -1;
    }
    if (depth <= 0)
      return depth === 0 && text[at] === "(" && /[\s)]/.test(text[at - 1] ?? "") ? at : -1;
  }
  return -1;
}

function isEscaped(text: string, at: number): boolean {
  let start = at;
  while (text[start - 1] === "\\") start--;
  return (at - start) % 2 === 1;
}

function parsePairs(group: string): [name: string, value: string][] | undefined {
  const pairs = group.split(nextPair).map((part): [string, string] => {
    const [, name = "", value = ""] = pair.exec(part) ?? [];
    return [name.toLowerCase(), value.trim()];
  });
  const isUnderstood = ([name, value]: [string, string]): boolean =>
    value !== "" && (name !== "priority" || parsePriority(value) !== undefined);
  return pairs.every(isUnderstood) ? pairs : undefined;
}
