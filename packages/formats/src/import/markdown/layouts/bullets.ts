import { groupBy } from "../../../group-by.js";
import { linkSiblings } from "../../ordering.js";
import { type Document, findTopItem, type Item, isInside, listPath } from "../document.js";
import { isMajority, type LayoutRule } from "./layout.js";

const name = "a Markdown list";
const maxIntroductionLines = 2;
const documentHeading =
  /\b(?:features|requirements|overview|about|install\w*|usage|background|notes|summary)\b/i;
const maxTopicLength = 24;
const localLink = /^\[[^\]]*\]\([^:)]*\)$/;

/** Lists with no checkboxes. A design document has too many for any to be taken as its tasks. */
export const detectBullets: LayoutRule = (document) => {
  const work = document.isDesign ? [] : document.work;
  const withStatus = work.filter(({ section }) => listPath(section).some(({ status }) => status));
  const listed = work.filter(({ section }) => isInside(section, "task-list"));
  if (withStatus.length > 0) {
    const chosen = new Set([...withStatus, ...listed]);
    return { name, items: work.filter((item) => chosen.has(item)) };
  }
  if (isOnlyLists(document, work)) return { name, items: work };
  if (listed.length === 0) return undefined;
  const items = mergeNestedBullets(listed, document);
  return { name, items, link: items.every(({ number }) => number) ? linkSiblings : undefined };
};

/** Whether the file is a title with a list, or lists under short topics such as "Backend". */
function isOnlyLists({ root, sections, items }: Document, work: Item[]): boolean {
  const proseLines = [root, ...sections].reduce((sum, { prose }) => sum + prose.length, 0);
  const isIntroduction = proseLines <= maxIntroductionLines && proseLines < work.length;
  const hasDocumentHeadings = sections
    .slice(1)
    .some(({ title }) => title.length > maxTopicLength || documentHeading.test(title));
  const isContents = isMajority(work, ({ text }) => localLink.test(text));
  return isIntroduction && !isContents && work.length === items.length && !hasDocumentHeadings;
}

/** Returns the top-level items, with the bullets below each as part of its description. */
function mergeNestedBullets(items: Item[], { lines }: Document): Item[] {
  return [...groupBy(items, findTopItem)].map(([top, subtree]) => {
    const last = subtree.at(-1) ?? top;
    const body = lines.slice(top.line, last.line + last.body.length);
    return { ...top, body, steps: subtree.slice(1) };
  });
}
