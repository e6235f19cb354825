import { linkSiblings } from "../../ordering.js";
import { parseAnnotations } from "../annotations.js";
import { listPath, listSubtree } from "../document.js";
import { normalizeHeading } from "../headings.js";
import { isMajority, type LayoutRule, listCheckboxes } from "./layout.js";

const stepsHeading = /^(?:implementation(?: tasks| steps)?|steps|(?:实施|实现|开发)?步骤)$/;

/** Checkboxes with no numbers that are still steps, as in an OpenSpec change or a design. */
export const detectSteps: LayoutRule = (document) => {
  const { path, sections, isDesign } = document;
  const items = listCheckboxes(document);
  // A writer who uses `after` has said what the order is.
  if (items.length === 0 || items.some(({ text }) => parseAnnotations(text).after.length > 0))
    return undefined;
  const stepSections = new Set(
    sections.filter(({ title }) => stepsHeading.test(normalizeHeading(title))),
  );
  const isOrdered =
    isDesign ||
    /(?:^|[\\/])openspec[\\/]changes[\\/]/.test(path) ||
    isMajority(items, ({ section }) => listPath(section).some((each) => stepSections.has(each)));
  return isOrdered ? { name: "a checklist of steps", items, link: linkSiblings } : undefined;
};

/** An ExecPlan tracks its work under "Progress". Its other sections describe the same work. */
export const detectExecPlan: LayoutRule = ({ sections }) => {
  const [progress, decisionLog] = ["progress", "decision log"].map((name) =>
    sections.find(({ title }) => normalizeHeading(title) === name),
  );
  const items = progress && decisionLog ? listSubtree(progress).flatMap(({ items }) => items) : [];
  return items.length > 0 ? { name: "an ExecPlan", items, link: linkSiblings } : undefined;
};

export const detectChecklist: LayoutRule = (document) => {
  const items = listCheckboxes(document);
  return items.length > 0 ? { name: "a Markdown checklist", items } : undefined;
};
