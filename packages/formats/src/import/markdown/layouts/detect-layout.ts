import { createNotAPlanError } from "../../import-error.js";
import { type Document, exportTitle, isInside, isWork } from "../document.js";
import { detectBmad } from "./bmad.js";
import { detectBullets } from "./bullets.js";
import { detectChecklist, detectExecPlan, detectSteps } from "./checklist.js";
import { findWorkSections, isDesignDocument } from "./design-document.js";
import { detectGsd } from "./gsd.js";
import type { Layout } from "./layout.js";
import { detectNumbered } from "./numbered.js";
import { applySummary, findCompetingPlans, findOutline } from "./outline.js";
import { detectPhases, detectTaskHeadings } from "./sections.js";
import { detectSpecKit } from "./spec-kit.js";
import { detectTables } from "./table.js";

/** The first rule that recognises a document decides, so the most specific come first. */
const checkboxRules = [
  detectGsd,
  detectExecPlan,
  detectSpecKit,
  detectTaskHeadings,
  detectNumbered,
  detectBmad,
  detectPhases,
  detectTables,
  detectSteps,
  detectChecklist,
];
const otherRules = [detectGsd, detectTaskHeadings, detectPhases, detectTables, detectBullets];

const requirementsTitle = /^\W*PRD\b|\bPRD\W*$|product requirements|需求文档|要件定義/i;

/** Decides how to read a document, or refuses it. */
export function detectLayout(document: Document, fileName: string): Layout {
  const { root, items, sections, hasCheckboxes } = document;
  let work = applySummary(document).filter(isWork);
  let rules = hasCheckboxes ? checkboxRules : otherRules;
  // An export states all its edges, whatever its subjects look like.
  const isExport = sections.length === 1 && document.lines[0] === exportTitle;
  if (isExport && items.some(({ text }) => / \(id: /.test(text))) rules = [detectChecklist];
  const isRequirements = requirementsTitle.test(sections[0]?.title ?? "") && sections.length > 1;
  if (isRequirements) {
    // Its phases and checkboxes describe the product. Only what it calls tasks is work.
    work = work.filter(({ section }) => hasCheckboxes && isInside(section, "task-list"));
    rules = [detectTaskHeadings, detectNumbered, detectChecklist];
  }
  const isDesign = isDesignDocument(document);
  const workSections = new Set(isDesign ? findWorkSections(document) : [root, ...sections]);
  const outline = findOutline(document, workSections);
  for (const rule of rules) {
    const layout = rule({ ...document, isDesign, work, workSections, outline });
    if (!layout) continue;
    if (layout.problem) throw createNotAPlanError(fileName, layout.problem);
    const conflict = findCompetingPlans(layout);
    if (conflict) throw createNotAPlanError(fileName, `it holds more than one plan: ${conflict}`);
    return layout;
  }
  const cause = isRequirements
    ? "this is a requirements document, not a list of tasks"
    : items.length > 0
      ? "found no tasks: its lists look like parts of a document, such as goals or notes"
      : 'found no tasks: expected items such as "- [ ] Write the API", outside any code fence';
  throw createNotAPlanError(fileName, cause);
}
