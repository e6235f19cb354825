import { linkGroups, linkSiblings } from "../../ordering.js";
import type { SourceTask } from "../../source.js";
import { findTopItem, type Item, listPath, type Section } from "../document.js";
import { isMajority, type LayoutRule } from "./layout.js";

const taskCode = /^[*_[]*T-?\d{3}/i;
const parallelMark = /(?<!\\)\[P\]/i;

/** spec-kit's `tasks.md`: phases of items such as `T001 [P] [US1] Create the package`. */
export const detectSpecKit: LayoutRule = ({ work }) => {
  const coded = work.filter(({ text }) => taskCode.test(text));
  const sections = new Set(coded.map(({ section }) => findPhase(section)));
  const hasStructure =
    coded.some(({ text }) => parallelMark.test(text)) ||
    [...sections].some(({ kind }) => kind === "phase" || sections.size > 1);
  if (!hasStructure) return undefined;
  // Checklists about the plan itself often follow the phases.
  const items = work.filter((item) => {
    const { text, section } = findTopItem(item);
    return sections.has(findPhase(section)) || /^[*_[]*[A-Z]+\d{3}/.test(text);
  });
  if (!isMajority(items, ({ text }) => taskCode.test(text))) return undefined;
  return { name: "a spec-kit plan", items, link: linkInOrder };
};

function findPhase(section: Section): Section {
  const path = listPath(section);
  const phase = path.findLast(({ kind }) => kind === "phase");
  return phase ?? path.find(({ level }) => level > 1) ?? section;
}

/** Whether two user stories are independent is only said in prose, so they too run in order. */
function linkInOrder(tasks: SourceTask[], items: Map<SourceTask, Item>): void {
  linkSiblings(tasks.filter(({ parent }) => parent));
  const topLevel = tasks.filter(({ parent }) => !parent);
  linkGroups(groupParallel(topLevel, items));
}

/** Groups neighbours marked `[P]`. A subheading, as between tests and their code, ends a group. */
function groupParallel(tasks: SourceTask[], items: Map<SourceTask, Item>): SourceTask[][] {
  const groups: SourceTask[][] = [];
  let openSection: Section | undefined;
  for (const task of tasks) {
    const { text, section } = items.get(task) as Item;
    const isParallel = parallelMark.test(text);
    if (isParallel && section === openSection) groups.at(-1)?.push(task);
    else groups.push([task]);
    openSection = isParallel ? section : undefined;
  }
  return groups;
}
