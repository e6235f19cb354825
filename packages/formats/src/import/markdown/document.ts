import { checklistHeading, type HeadingKind } from "./headings.js";

/** The first line of a Markdown export. */
export const exportTitle = "# Tasks";

/** The structure of a Markdown file. Line numbers start at 1. */
export interface Document {
  /** The file's path in its project or, failing that, its name. */
  path: string;
  lines: string[];
  /** The whole file, as a section of level 0. */
  root: Section;
  /** The section of the only top-level heading, if the file starts with it. */
  title?: Section;
  /** Every heading's section, in order. */
  sections: Section[];
  /** The items with a checkbox or, if there are none, every list item. */
  items: Item[];
  hasCheckboxes: boolean;
  /** Lines outside any item that look like tasks but have no leading checkbox. */
  ignoredLines: number[];
}

export interface Section {
  title: string;
  level: number;
  line: number;
  /** Its last line, including those of its subsections. */
  endLine: number;
  kind?: HeadingKind;
  /** The status that the heading gives, as `Done` and `Phase 4 (future)` do. */
  status?: string;
  parent?: Section;
  children: Section[];
  /** These three cover only the part above its first subsection. */
  items: Item[];
  tables: Table[];
  prose: { line: number; text: string }[];
}

/** A list item. Layouts also present a section or a table row as an item. */
export interface Item {
  line: number;
  text: string;
  /** The lines below it that are not items. */
  body: string[];
  section: Section;
  parent?: Item;
  /** What is between the brackets of its checkbox. */
  mark?: string;
  /** A status in words, from a table cell or a `Status:` line. */
  status?: string;
  /** Why no agent should take it. */
  hold?: string;
  /** Whether a `*` follows its checkbox. */
  isOptional?: boolean;
  /** The number of an item of a numbered list. */
  number?: string;
  /** Whether a line such as `**Acceptance criteria:**` introduces its list. */
  hasNonTaskLabel?: boolean;
  /** The list items that are part of its body. */
  steps?: Item[];
}

export interface Table {
  section: Section;
  /** The first row is the header. */
  rows: { line: number; cells: string[] }[];
}

/** Returns the section and its ancestors, outermost first and without the root. */
export function listPath(section: Section): Section[] {
  return section.parent ? [...listPath(section.parent), section] : [];
}

/** Returns the section and all its descendants, in order. */
export function listSubtree(section: Section): Section[] {
  return [section, ...section.children.flatMap(listSubtree)];
}

export function isInside(section: Section, kind: HeadingKind): boolean {
  return listPath(section).some((ancestor) => ancestor.kind === kind);
}

/** Whether the heading is a numbered task, step or phase. */
export function isOutline({ kind }: Section): boolean {
  return kind === "task" || kind === "step" || kind === "phase";
}

/** False for goals, criteria, open questions and the like. */
export function isWork(item: Item): boolean {
  return !item.hasNonTaskLabel && !isInside(item.section, "non-task");
}

/** Whether an item is under a heading such as "Review checklist", which checks other work. */
export function isInChecklistSection({ section }: Item, belowLevel = 1): boolean {
  return listPath(section).some(
    ({ title, level }) => level > belowLevel && checklistHeading.test(title),
  );
}

export function findTopItem(item: Item): Item {
  let top = item;
  while (top.parent) top = top.parent;
  return top;
}
