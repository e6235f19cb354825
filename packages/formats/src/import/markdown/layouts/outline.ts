import { basename } from "node:path";
import { groupBy } from "../../../group-by.js";
import {
  type Document,
  findTopItem,
  type Item,
  isInside,
  isOutline,
  isWork,
  listPath,
  listSubtree,
  type Section,
} from "../document.js";
import { normalizeHeading, splitLabel } from "../headings.js";
import { findStatus } from "../item-status.js";
import type { Layout } from "./layout.js";

const planTitle = /(?<!\p{L})(?:plano?|todo|план)(?!\p{L})|计划|計画|계획/iu;
const howToHeading =
  /^(?:install(?:ation|ing)?|getting started|quick ?start|usage|how to|tutorial|troubleshooting)\b|^(?:安装|快速开始|使用方法|使い方)/;
const alternativeHeading = /^(?:option|alternative|approach|方案) ?(?:[a-d1-9]\b|[一二三])/;

/**
 * Returns the outermost task, step and phase sections that make up the plan. A long document can
 * also have a summary of the phases, or a how-to in steps, so only the most concrete kind counts.
 */
export function findOutline(document: Document, workSections: Set<Section>): Section[] {
  const { root, sections, title, path } = document;
  const isPlan = planTitle.test(`${title?.title} ${basename(path)}`);
  const isHowTo = (section: Section): boolean =>
    section !== title && howToHeading.test(normalizeHeading(section.title));
  const outermost = sections.filter(isOutline).filter((section) => {
    const { parent = root, kind } = section;
    if (listPath(parent).some(isOutline) || isInside(parent, "non-task")) return false;
    if (kind !== "step" || containsCheckboxes(section, document)) return true;
    // Manuals and designs have steps too, in a procedure.
    return (isPlan || workSections.has(parent)) && !listPath(parent).some(isHowTo);
  });
  const rank = (siblings: Section[]): number => {
    if (siblings.flatMap(listSubtree).some(({ kind }) => kind === "task")) return 3;
    if (siblings.some((section) => containsCheckboxes(section, document))) return 2;
    return siblings.some(({ kind }) => kind === "phase") ? 1 : 0;
  };
  const groups = [...groupBy(outermost, ({ parent }) => parent).values()];
  const best = groups.reduce((max, group) => Math.max(max, rank(group)), 0);
  return groups
    .filter((group) => rank(group) === best)
    .flat()
    .sort((a, b) => a.line - b.line);
}

export function containsCheckboxes(section: Section, { hasCheckboxes }: Document): boolean {
  return hasCheckboxes && listSubtree(section).some(({ items }) => items.some(isWork));
}

/**
 * A plan can list its tasks or phases twice: as headings, and as checkboxes such as `Phase 1: …`
 * that track their progress. Gives each heading that status, and returns the other items.
 */
export function applySummary({ sections, items, hasCheckboxes }: Document): Item[] {
  const headings = groupBy(sections.filter(isOutline), findLabel);
  const summary = new Set<Item>();
  for (const item of hasCheckboxes && headings.size > 0 ? items : []) {
    if (item.parent || listPath(item.section).some(isOutline)) continue;
    const { label, rest } = splitLabel(item.text);
    const [heading, other] = headings.get(label) ?? [];
    // "Phase 1 tests pass" is about the phase, and does not stand for it.
    if (!heading || other || /^ ?\p{L}/u.test(rest)) continue;
    summary.add(item);
    heading.status = findStatus(item) ?? heading.status;
  }
  return items.filter((item) => !summary.has(findTopItem(item)));
}

/** Says why an outline holds more than one plan, as a pasted chat or a list of options does. */
export function findCompetingPlans({ outline = [], items }: Layout): string | undefined {
  const ancestors = new Set(outline.flatMap(({ parent }) => (parent ? listPath(parent) : [])));
  const [one, other] = [...ancestors].filter(({ title }) =>
    alternativeHeading.test(normalizeHeading(title)),
  );
  if (one && other) return `lines ${one.line} and ${other.line} start alternative plans`;

  // With no checkboxes to show the work, "Phase 2 results" and "Phase 2 risks" are topics.
  const phases = items.some(({ mark }) => mark !== undefined) ? [] : outline.filter(isBarePhase);
  for (const siblings of groupBy(phases, ({ parent }) => parent).values()) {
    const [a, b] = [...groupBy(siblings, findLabel).values()].find((same) => same[1]) ?? [];
    if (a && b) return `lines ${a.line} and ${b.line} name the same phase`;
  }

  // One repeated number is a typing error. The first two again, under the same headings, are not.
  const [first, second] = outline;
  const at = outline.findIndex(
    (section, at) => at > 1 && isSameStep(section, first) && isSameStep(outline[at + 1], second),
  );
  if (at < 0) return undefined;
  return `the steps from line ${first?.line} start again at line ${outline[at]?.line}`;
}

function isBarePhase(section: Section): boolean {
  return section.kind === "phase" && !section.children.flatMap(listSubtree).some(isOutline);
}

function findLabel({ title }: Section): string | undefined {
  return splitLabel(title).label;
}

function isSameStep(a: Section | undefined, b: Section | undefined): boolean {
  if (!a?.parent || !b?.parent) return false;
  const formatPath = (parent: Section): string => `${listPath(parent).map(({ title }) => title)}`;
  return findLabel(a) === findLabel(b) && formatPath(a.parent) === formatPath(b.parent);
}
