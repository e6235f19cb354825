import { groupBy } from "../../../group-by.js";
import {
  type Document,
  isOutline,
  isWork,
  listPath,
  listSubtree,
  type Section,
} from "../document.js";
import { normalizeHeading } from "../headings.js";
import { createPlanTest, isDesignDocument } from "./design-document.js";

const howToHeading =
  /^(?:install(?:ation|ing)?|getting started|quick ?start|usage|how to|tutorial|troubleshooting)\b|^(?:安装|快速开始|使用方法|使い方)/;
const alternativeHeading = /^(?:option|alternative|approach|方案) ?(?:[a-d1-9]\b|[一二三])/;

/**
 * Returns the outermost task, step and phase sections that make up the plan. A long document can
 * also have a summary of the phases, or a how-to in steps, so only the most concrete kind counts.
 */
export function findOutline(document: Document): Section[] {
  const isInPlan = createPlanTest(document);
  const isBareStep = (section: Section): boolean =>
    section.kind === "step" && !containsCheckboxes(section, document);
  const findOutermost = (section: Section): Section[] => {
    if (section.kind === "non-task") return [];
    if (isOutline(section)) return [section];
    const isHowTo =
      section !== document.title && howToHeading.test(normalizeHeading(section.title));
    const isPlan = isInPlan(section);
    return section.children
      .flatMap(findOutermost)
      .filter(
        (found) => !((isHowTo || (!isPlan && found.parent === section)) && isBareStep(found)),
      );
  };
  const rank = (siblings: Section[]): number => {
    if (siblings.flatMap(listSubtree).some(({ kind }) => kind === "task")) return 3;
    if (siblings.some((section) => containsCheckboxes(section, document))) return 2;
    return siblings.some(({ kind }) => kind === "phase") ? 1 : 0;
  };
  const groups = [...groupBy(findOutermost(document.root), ({ parent }) => parent).values()];
  const ranks = groups.map(rank);
  const best = ranks.reduce((a, b) => Math.max(a, b), 0);
  const outline = groups
    .filter((_, at) => ranks[at] === best)
    .flat()
    .sort((a, b) => a.line - b.line);
  // A single "Phase 2" among a design's other headings is a remark, not its plan.
  const isRemark =
    best < 2 &&
    outline.flatMap(listSubtree).filter(isOutline).length === 1 &&
    isDesignDocument(document);
  return isRemark ? [] : outline;
}

export function containsCheckboxes(section: Section, { hasCheckboxes }: Document): boolean {
  return hasCheckboxes && listSubtree(section).some(({ items }) => items.some(isWork));
}

/** Says why an outline holds more than one plan, as a pasted chat or a list of options does. */
export function findCompetingPlans(outline: Section[]): string | undefined {
  const ancestors = new Set(outline.flatMap(({ parent }) => (parent ? listPath(parent) : [])));
  const [one, other] = [...ancestors].filter(({ title }) =>
    alternativeHeading.test(normalizeHeading(title)),
  );
  if (one && other) return `lines ${one.line} and ${other.line} start alternative plans`;

  // One repeated number is a typing error. The first two again, under the same headings, are not.
  const [first, second] = outline;
  const at = outline.findIndex(
    (section, at) => at > 1 && isSameStep(section, first) && isSameStep(outline[at + 1], second),
  );
  if (at < 0) return undefined;
  return `the steps from line ${first?.line} start again at line ${outline[at]?.line}`;
}

function isSameStep(a: Section | undefined, b: Section | undefined): boolean {
  if (!a?.parent || !b?.parent) return false;
  const findLabel = ({ title }: Section): string => /^\D*\d[\w.-]*/.exec(title)?.[0] ?? title;
  const formatPath = (parent: Section): string => `${listPath(parent).map(({ title }) => title)}`;
  return findLabel(a) === findLabel(b) && formatPath(a.parent) === formatPath(b.parent);
}
