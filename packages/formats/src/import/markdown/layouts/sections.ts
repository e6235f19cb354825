import { linkSiblings } from "../../ordering.js";
import {
  type Document,
  type Item,
  isInChecklistSection,
  isInside,
  isOutline,
  isWork,
  listPath,
  listSubtree,
  type Section,
} from "../document.js";
import { hasDoneMark, removeDoneMark } from "../item-status.js";
import { isMajority, type LayoutRule, listCheckboxes } from "./layout.js";
import { containsCheckboxes } from "./outline.js";
import { readTaskRows } from "./table.js";

/** In lower case and with no emphasis, `status:` is more often a field of the data being described. */
const statusLine = /^(?:[-*] )?(?:[*_]*(?:Status|STATUS|状态)|[*_]+status)[*_]*[:：][*_ ]*(.+)/;

/** Plans in which each `Task N` or `Step N` heading is a task. */
export const detectTaskHeadings: LayoutRule = (document) => {
  const { outline, work } = document;
  const kinds = new Set(outline.flatMap(listSubtree).map(({ kind }) => kind));
  if (!kinds.has("task") && !kinds.has("step")) return undefined;
  const items = outline.flatMap((section) => collectTasks(section, document));
  // A checklist can have a few "Step" headings in an appendix, such as setup instructions.
  const inside = new Set(items.flatMap((item) => item.steps ?? item));
  const outside = work.filter((item) => !inside.has(item) && !isInChecklistSection(item));
  const isAppendix =
    document.hasCheckboxes && !kinds.has("task") && outside.length > inside.size + items.length;
  if (items.length === 0 || isAppendix) return undefined;
  return { name: "a plan with a heading for each task", items, outline, link: linkSiblings };
};

/** Plans with a heading for each phase. */
export const detectPhases: LayoutRule = (document) => {
  const { outline, isDesign } = document;
  const plan = { name: "a plan in phases", outline, link: linkSiblings };
  const checkboxes = listCheckboxes(document);
  // Where few phases of a design have checkboxes, those are details of a phase and not the plan.
  const detailed = outline.filter((section) => containsCheckboxes(section, document));
  const isProse = isDesign && detailed.length > 0 && detailed.length < outline.length / 2;
  const items = outline.flatMap((section) =>
    isProse ? convertSection(section, document) : collectTasks(section, document),
  );
  const outside = checkboxes.filter(
    (item) => !isInside(item.section, "phase") && (isDesign || !isInChecklistSection(item)),
  );
  if (isProse && outside[0])
    return {
      ...plan,
      items,
      problem: `it has both phases and a checklist, at line ${outside[0].line}`,
    };
  if (items.some(({ mark }) => mark !== undefined))
    return { ...plan, items: [...items, ...outside].sort((a, b) => a.line - b.line) };
  // Phases of prose only describe the plan, if the file also has more checkboxes than phases.
  if (items.length > Math.max(1, outside.length)) return { ...plan, items };

  // Any word can name a phase, in any language, when the headings above the checkboxes are
  // numbered.
  const findNumbered = ({ section }: Item): Section | undefined =>
    listPath(section).findLast(({ title }) =>
      /^[^\p{L}\d]*(?:\p{L}+ ?)?\d{1,2}(?!\d)/u.test(title),
    );
  const sections = new Set(checkboxes.flatMap((item) => findNumbered(item) ?? []));
  const isNumbered = sections.size > 1 && isMajority(checkboxes, (item) => !!findNumbered(item));
  return isNumbered ? { ...plan, items: checkboxes, outline: [] } : undefined;
};

function collectTasks(section: Section, document: Document): Item[] {
  if (section.kind === "non-task") return [];
  const below = section.children.flatMap(listSubtree);
  if (
    section.kind === "task" ||
    (section.kind === "step" && !below.some(({ kind }) => kind === "task"))
  ) {
    return [convertSection(section, document)];
  }
  if (section.kind === "phase" && !below.some(isOutline))
    return collectFromPhase(section, document);
  const own = document.hasCheckboxes ? section.items.filter(isWork) : [];
  return [...own, ...section.children.flatMap((child) => collectTasks(child, document))];
}

/** A phase's tasks are its checkboxes, table rows or numbered subsections, or else itself. */
function collectFromPhase(phase: Section, document: Document): Item[] {
  const subtree = listSubtree(phase).filter((section) => !isInside(section, "non-task"));
  const items = subtree.flatMap((section) => section.items).filter(isWork);
  const isStep = (item: Item): boolean => !isInChecklistSection(item, phase.level);
  const numbered = phase.children.filter(
    ({ title, kind }) => kind !== "non-task" && /^[*_]*[A-Z]?\d+[.-]\d/.test(title),
  );
  // Where a phase lists its tasks with no checkboxes, the checkboxes beside them are its tests.
  const hasPlainTasks = phase.children.some(
    (child) =>
      child.kind === "task-list" && child.prose.length > 0 && !containsCheckboxes(child, document),
  );
  if (document.hasCheckboxes && items.some(isStep) && !hasPlainTasks) {
    // A numbered subsection is work even if only its neighbours have checkboxes.
    const plain = numbered
      .filter((section) => listSubtree(section).every(({ items }) => items.length === 0))
      .map((section) => convertSection(section, document));
    return [...items, ...plain].sort((a, b) => a.line - b.line);
  }
  const rows = subtree.flatMap(({ tables }) => tables.flatMap(readTaskRows));
  if (rows.length > 0) return rows;
  return (numbered.length > 0 ? numbered : [phase]).map((each) => convertSection(each, document));
}

/** Presents a section as one item, with everything below its heading as the body. */
function convertSection(section: Section, { lines }: Document): Item {
  const body = lines.slice(section.line, section.endLine);
  while (/^\s*(?:-{3,}\s*)?$/.test(body.at(-1) ?? "end")) body.pop();
  const steps = listSubtree(section).flatMap(({ items }) => items);
  const text = removeDoneMark(section.title);
  // Below a label such as "Deliverables:", people use ticks as bullets for what is still to come.
  const isBareList = section.prose.length === 0 && section.children.length === 0;
  const isTicked = ({ mark, text }: Item): boolean =>
    mark === undefined ? isBareList && hasDoneMark(text) : /x/i.test(mark);
  const isDone = hasDoneMark(section.title) || (steps.length > 0 && steps.every(isTicked));
  const stated = [...listSubtree(section).flatMap(({ prose }) => prose), ...steps]
    .map((each) => statusLine.exec(each.text)?.[1])
    .find(Boolean);
  const status = isDone ? "completed" : (section.status ?? stated);
  return { line: section.line, text, body, section: section.parent ?? section, status, steps };
}
