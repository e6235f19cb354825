import type { SourceTask } from "../../source.js";
import type { Document, Item, Section } from "../document.js";

/** How a document is to be read. */
export interface Layout {
  /** Completes the sentence "Imported 3 tasks from …". */
  name: string;
  /** The items that are tasks, in order. */
  items: Item[];
  /** The task, step or phase sections that the items come from. */
  outline?: Section[];
  /** Why a document that has this layout must be refused. */
  problem?: string;
  /** Parents that differ from those which indentation gives. */
  parents?: Map<Item, Item | undefined>;
  /** The statuses of checkbox marks that are particular to this layout. */
  marks?: Record<string, string>;
  /** Adds the edges that the layout implies. A plain list implies none. */
  link?: Link;
}

export type Link = (tasks: SourceTask[], items: Map<SourceTask, Item>) => void;

/** A document, with the parts of it that could be tasks. */
export interface Candidates extends Document {
  isDesign: boolean;
  /** The items that are not goals, criteria or a summary. */
  work: Item[];
  /** The sections in which a list or table needs no numbers or codes to count. */
  workSections: Set<Section>;
  /** The outermost task, step and phase sections. */
  outline: Section[];
}

/** Returns a layout if it recognises the document. */
export type LayoutRule = (document: Candidates) => Layout | undefined;

/** The checkboxes that are work by their headings, for a layout that has nothing else to go by. */
export function listCheckboxes({ hasCheckboxes, work, workSections }: Candidates): Item[] {
  return hasCheckboxes ? work.filter(({ section }) => workSections.has(section)) : [];
}

/** Whether more than half of the top-level items pass the test. */
export function isMajority(items: Item[], test: (item: Item) => boolean): boolean {
  const topLevel = items.filter(({ parent }) => !parent);
  return topLevel.filter(test).length > topLevel.length / 2;
}
