import { linkSiblings } from "../../ordering.js";
import { parseAnnotations } from "../annotations.js";
import { listPath } from "../document.js";
import { normalizeHeading } from "../headings.js";
import { isMajority, type LayoutRule } from "./layout.js";

const stepsHeading = /^(?:implementation(?: tasks| steps)?|steps|(?:实施|实现|开发)?步骤)$/;

/** Checkboxes with no numbers that are still steps, as in an OpenSpec change. */
export const detectSteps: LayoutRule = ({ path, sections }, items) => {
  // A writer who uses `after` has said what the order is.
  if (items.length === 0 || items.some(({ text }) => parseAnnotations(text).after.length > 0))
    return undefined;
  const stepSections = new Set(
    sections.filter(({ title }) => stepsHeading.test(normalizeHeading(title))),
  );
  const isOrdered =
    /(?:^|[\\/])openspec[\\/]changes[\\/]/.test(path) ||
    isMajority(items, ({ section }) => listPath(section).some((each) => stepSections.has(each)));
  return isOrdered ? { name: "a checklist of steps", items, link: linkSiblings } : undefined;
};

export const detectChecklist: LayoutRule = (_, items) =>
  items.length > 0 ? { name: "a Markdown checklist", items } : undefined;
