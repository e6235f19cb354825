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
  /** Parents that differ from those which indentation gives. */
  parents?: Map<Item, Item | undefined>;
  /** The statuses of checkbox marks that are particular to this layout. */
  marks?: Record<string, string>;
  /** Adds the edges that the layout implies. A plain list implies none. */
  link?(tasks: SourceTask[], items: Map<SourceTask, Item>): void;
}

/** Returns a layout if it recognises the document. `work` holds the items that could be tasks. */
export type LayoutRule = (document: Document, work: Item[]) => Layout | undefined;

/** Whether more than half of the top-level items pass the test. */
export function isMajority(items: Item[], test: (item: Item) => boolean): boolean {
  const topLevel = items.filter(({ parent }) => !parent);
  return topLevel.filter(test).length > topLevel.length / 2;
}
