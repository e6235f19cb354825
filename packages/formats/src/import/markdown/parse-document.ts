// This parser works by lines and does not follow CommonMark, which turns an item indented by the
// wrong amount into a sibling or a code block where the writer meant a subtask.

import { stripVTControlCharacters } from "node:util";
import { ImportError } from "../import-error.js";
import { assertWithinLimit } from "../import-limits.js";
import { splitFrontMatter } from "../parsers/front-matter.js";
import type { TextFile } from "../parsers/text-file.js";
import { type Document, exportTitle, type Item, type Section } from "./document.js";
import { classifyHeading } from "./headings.js";

const bullet = String.raw`(?:[-*+•–]|(?<number>\d+(?:\.\d+)*)[.)]|(?<outline>\d+(?:\.\d+)+))`;
const checkbox = String.raw`\[\s{0,3}(?<mark>[xX]|[^\]\p{L}\p{N}\s]\uFE0F?|)\s{0,3}\](?![(:\[])(?<star>\\?\*(?=\s))?`;
const checkboxItem = new RegExp(String.raw`^(?:${bullet}\s*)?${checkbox}\s*(?<text>.*)`, "su");
const bulletItem = new RegExp(String.raw`^${bullet}\s+(?<text>.*)`, "su");
const headingLine = /^(#{1,6})\s+(.*)/s;
const fenceStart = /^(`{3,}(?=[^`]+$|$)|~{3,})/;
const horizontalRule = /^([-*_=])(\s*\1){2,}$/;
const tableDivider = /^(?=.*\|)(?=.*-)[-|: \t]+$/;

/** Every item's id includes the headings above it, so their length must be bounded. */
const maxHeadingLength = 500;

export function parseDocument({ name, text, projectPath = name }: TextFile): Document {
  // Output saved from a terminal has colour codes, which would hide a heading or an item.
  const plain = text.startsWith(`${exportTitle}\n`) ? text : stripVTControlCharacters(text);
  const lines = blankFrontMatter(plain).split("\n");
  const parse = (hasCheckboxes: boolean): Document =>
    new Parser(name, projectPath, lines, hasCheckboxes).parse();
  const document = parse(true);
  return document.items.length > 0 ? document : parse(false);
}

/** Replaces front matter with blank lines, which keeps the line numbers. */
function blankFrontMatter(text: string): string {
  const yaml = splitFrontMatter(text)?.yaml ?? "";
  const isYaml = /^\s*[\w-]+:/.test(yaml) && !/\[[ xX]\] /.test(yaml);
  return isYaml ? text.replace(yaml, () => yaml.replace(/.+/g, "")) : text;
}

class Parser {
  readonly #document: Document;
  /** The current item and its ancestors. */
  readonly #open: { item: Item; indent: number }[] = [];
  #section: Section;
  /** The code block or comment that the parser is in. */
  #block?: { line: number; end: RegExp };
  #hasNonTaskLabel = false;

  constructor(
    private readonly name: string,
    path: string,
    lines: string[],
    hasCheckboxes: boolean,
  ) {
    const root = createSection("", 0, 0, lines.length);
    this.#section = root;
    this.#document = {
      path,
      lines,
      root,
      sections: [],
      items: [],
      hasCheckboxes,
      ignoredLines: [],
    };
  }

  parse(): Document {
    const { lines, sections } = this.#document;
    for (const [index, text] of lines.entries()) this.#parseLine(text, index + 1);
    if (this.#block) {
      const place = `${this.name}:${this.#block.line}`;
      throw new ImportError(place, "this code block or comment never ends");
    }
    // The document's title names the whole plan, even if it reads "Goals" or "Phase 2".
    const [title, ...otherTopLevel] = sections.filter(({ level }) => level === 1);
    if (title && title === sections[0] && otherTopLevel.length === 0) {
      this.#document.title = Object.assign(title, { kind: undefined, status: undefined });
    }
    return this.#document;
  }

  #parseLine(text: string, line: number): void {
    const content = text.trim();
    if (this.#block || content === "" || this.#continuesSentence(content, line)) {
      this.#open.at(-1)?.item.body.push(text);
      if (this.#block?.end.test(content)) this.#block = undefined;
      return;
    }

    const margin = text.slice(0, text.search(/\S/)).replaceAll("\t", "    ").length;
    const [, hashes = "", title = ""] = headingLine.exec(content) ?? [];
    const isHeading =
      hashes !== "" && !this.#open.some(({ indent }) => indent >= 0 && indent < margin);
    // Headings get negative indents, so one with a checkbox is the parent of the list below it.
    const indent = isHeading ? hashes.length - 7 : margin;
    const isRule = horizontalRule.test(content);
    const groups =
      checkboxItem.exec(isHeading ? title : content)?.groups ??
      (this.#document.hasCheckboxes || isRule ? undefined : bulletItem.exec(content)?.groups);

    // One stray space does not make a subtask, and code right below an item needs no indent.
    const isItemCode = fenceStart.test(content) && indent <= (this.#open[0]?.indent ?? -1);
    if (!isItemCode) this.#closeItems(groups && indent > 0 ? indent - 1 : indent);
    if (isHeading) this.#closeSections(hashes.length, line);

    if (groups) this.#addItem(groups, line, indent);
    else if (isHeading) this.#addSection(title.slice(0, maxHeadingLength), hashes.length, line);
    else {
      const end = findBlockEnd(content);
      if (end) this.#block = { line, end };
      const owner = this.#open.at(-1)?.item;
      if (owner) owner.body.push(text);
      else if (!isRule && !content.startsWith("<!--")) this.#addProse(content, line);
    }
  }

  /** Whether this is the rest of an item's sentence, wrapped with no indent. */
  #continuesSentence(content: string, line: number): boolean {
    const last = this.#document.items.at(-1);
    if (!last || last.line + last.body.length !== line - 1) return false;
    return last.body.at(-1)?.trim() !== "" && /^\p{Ll}/u.test(content);
  }

  #closeItems(fromIndent: number): void {
    while ((this.#open.at(-1)?.indent ?? Number.NEGATIVE_INFINITY) >= fromIndent) this.#open.pop();
  }

  #closeSections(level: number, line: number): void {
    this.#hasNonTaskLabel = false;
    while (this.#section.parent && this.#section.level >= level) {
      this.#section.endLine = line - 1;
      this.#section = this.#section.parent;
    }
  }

  #addSection(title: string, level: number, line: number): void {
    const { lines, sections } = this.#document;
    const parent = this.#section;
    const section = createSection(title, level, line, lines.length);
    this.#section = Object.assign(section, classifyHeading(title), { parent });
    parent.children.push(section);
    assertWithinLimit("headings", sections.push(section), () => `${this.name}:${line}`);
  }

  #addItem(groups: Record<string, string | undefined>, line: number, indent: number): void {
    const item: Item = {
      line,
      text: groups.text ?? "",
      body: [],
      section: this.#section,
      parent: this.#open.at(-1)?.item,
      mark: groups.mark?.replace("\uFE0F", ""),
      isOptional: groups.star !== undefined,
      number: groups.number ?? groups.outline,
      hasNonTaskLabel: this.#hasNonTaskLabel,
    };
    this.#open.push({ item, indent });
    this.#section.items.push(item);
    assertWithinLimit("tasks", this.#document.items.push(item), () => `${this.name}:${line}`);
  }

  #addProse(content: string, line: number): void {
    const { lines, ignoredLines } = this.#document;
    const section = this.#section;
    section.prose.push({ line, text: content });
    const isBullet = bulletItem.test(content);
    if (isBullet || /\[[ xX]\]/.test(content)) ignoredLines.push(line);

    const rows = section.tables.at(-1)?.rows;
    const isInTable = rows && (rows[0]?.line ?? 0) + rows.length === line - 1;
    if (!content.includes("|")) {
      const isLabel = content.length < 80 && /[:：*_]$/.test(content);
      if (!isBullet)
        this.#hasNonTaskLabel = isLabel && classifyHeading(content).kind === "non-task";
    } else if (isInTable) {
      assertWithinLimit("tasks", rows.length, () => `${this.name}:${line}`);
      rows.push({ line, cells: splitCells(content) });
    } else if (tableDivider.test(content)) {
      const header = { line: line - 1, cells: splitCells(lines[line - 2] ?? "") };
      section.tables.push({ section, rows: [header] });
    }
  }
}

function createSection(title: string, level: number, line: number, endLine: number): Section {
  return { title, level, line, endLine, children: [], items: [], tables: [], prose: [] };
}

function splitCells(row: string): string[] {
  const cells = row.trim().replace(/^\||(?<!\\)\|$/g, "");
  return cells.split(/(?<!\\)\|/).map((cell) => cell.trim());
}

function findBlockEnd(content: string): RegExp | undefined {
  const fence = fenceStart.exec(content)?.[0];
  if (fence) return new RegExp(`^${fence}+$`);
  return content.startsWith("<!--") && !content.includes("-->") ? /-->/ : undefined;
}
