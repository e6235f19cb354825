// Reads by lines, not by CommonMark's rules: those turn an item indented by the wrong amount into
// a sibling or a code block, where the writer plainly meant a subtask.

import { joinLines } from "../../text.js";

/** An item of a Markdown checklist. */
export interface ChecklistItem {
  line: number;
  indent: number;
  /** What is between the brackets. */
  mark: string;
  /** The number of a numbered item. */
  number?: string;
  text: string;
  /** The lines below it that are not items. */
  body: string[];
  parent?: ChecklistItem;
  headings: string[];
}

export interface Checklist {
  items: ChecklistItem[];
  /** Lines outside any item that look like tasks, but are not taken as such. */
  passedOver: number[];
  /** The line of a code fence or comment that hides the rest of the file. */
  unclosed?: number;
}

const bullet = String.raw`(?:[-*+•–]|(?<number>\d+(?:\.\d+)*)[.)]|(?<outline>\d+(?:\.\d+)+))`;
const box = String.raw`\[\s{0,3}(?<mark>[xX]|[^\]\p{L}\p{N}\s]\uFE0F?|)\s{0,3}\](?![(:\[])(?:\*(?=\s))?`;
const checkedItem = new RegExp(String.raw`^(?:${bullet}\s*)?${box}\s*(?<text>.*)`, "su");
const plainItem = new RegExp(String.raw`^${bullet}\s+(?<text>.*)`, "su");
const headingLine = /^(#{1,6})\s+(.*)/s;
const rule = /^([-*_])(\s*\1){2,}$/;

/** With `needsBox` off, every list item is a task. */
export function parseChecklist(text: string, { needsBox = true } = {}): Checklist {
  const checklist: Checklist = { items: [], passedOver: [] };
  const open: ChecklistItem[] = [];
  let headings: string[] = [];
  let block: { line: number; closes: RegExp } | undefined;
  const closeFrom = (indent: number): void => {
    while ((open.at(-1)?.indent ?? Number.NEGATIVE_INFINITY) >= indent) open.pop();
  };

  for (const [index, written] of text.split("\n").entries()) {
    const line = index + 1;
    const content = written.trim();
    if (block || content === "") {
      open.at(-1)?.body.push(written);
      if (block?.closes.test(content)) block = undefined;
      continue;
    }

    const [, hashes, title] = headingLine.exec(content) ?? [];
    const isInList = ({ indent }: ChecklistItem): boolean =>
      indent >= 0 && indent < indentOf(written);
    const isHeading = hashes !== undefined && !open.some(isInList);
    // A heading stands to the left of every list, so one with a checkbox is the parent of the next.
    const indent = isHeading ? hashes.length - 7 : indentOf(written);
    const isRule = rule.test(content);
    const item =
      checkedItem.exec(isHeading ? (title ?? "") : content)?.groups ??
      (needsBox || isRule ? undefined : plainItem.exec(content)?.groups);

    // A sentence that was wrapped with no indent goes on in lower case.
    const last = checklist.items.at(-1);
    if (last && endsOnLine(last, line - 1) && /^\p{Ll}/u.test(content)) {
      last.body.push(written);
      continue;
    }

    // One stray space does not make a subtask.
    closeFrom(item && indent > 0 ? indent - 1 : indent);
    if (item) {
      const { mark = "", number = item.outline, text = "" } = item;
      const parent = open.at(-1);
      if (isHeading) headings = headings.slice(0, hashes.length - 1);
      const found = { line, indent, mark, number, text, body: [], parent, headings };
      checklist.items.push(found);
      open.push(found);
    } else if (isHeading) {
      headings = headings.slice(0, hashes.length - 1);
      headings[hashes.length - 1] = title ?? "";
    } else {
      const closes = closerOf(content);
      if (closes) block = { line, closes };
      const looksLikeTask = (plainItem.test(content) && !isRule) || /\[[ xX]\]/.test(content);
      if (open.length === 0 && looksLikeTask && !content.startsWith("<!--")) {
        checklist.passedOver.push(line);
      }
      open.at(-1)?.body.push(written);
    }
  }
  return { ...checklist, unclosed: block?.line };
}

/** A body's lines, moved to the left edge. */
export function dedent(lines: string[]): string {
  const margin = lines
    .filter((line) => line.trim() !== "")
    .reduce((min, line) => Math.min(min, line.search(/\S/)), Number.POSITIVE_INFINITY);
  return joinLines(lines.map((line) => line.slice(margin)));
}

function endsOnLine({ line, body }: ChecklistItem, number: number): boolean {
  return line + body.length === number && body.at(-1)?.trim() !== "";
}

function indentOf(line: string): number {
  return line.slice(0, line.search(/\S/)).replaceAll("\t", "    ").length;
}

function closerOf(content: string): RegExp | undefined {
  const fence = /^(`{3,}(?=[^`]+$|$)|~{3,})/.exec(content)?.[0];
  if (fence) return new RegExp(`^${fence}+$`);
  return content.startsWith("<!--") && !content.includes("-->") ? /-->/ : undefined;
}
