import { basename } from "node:path";
import { type Document, isOutline, listPath, type Section } from "../document.js";
import { checklistHeading, normalizeHeading } from "../headings.js";

const minProseSections = 6;
const workHeading =
  /\b(?:tasks|task (?:list|breakdown)|to-?dos?|steps|implementa\p{L}+|roadmap|backlog|milestones|action (?:items|plan)|work|remaining|bugs|tareas|tarefas|aufgaben)\b|^[\W\d]*plan\W*$|tâches|задачи|任务|待办|实施|実装|タスク|작업|구현/iu;
const planTitle = /(?<!\p{L})(?:plano?|todo|план)(?!\p{L})|计划|計画|계획/iu;
const listTitle =
  /^(?:tasks|to-?dos?|backlog|roadmap) ?[:：–—-]|(?:tasks|task list|to-?dos?|to-?do list|checklist|backlog|roadmap|任务|待办|清单|タスク)$/;

/** Whether most of the file explains something, so that a list in it need not be its tasks. */
export function isDesignDocument({ sections, hasCheckboxes }: Document): boolean {
  const hasOwnCheckboxes = ({ items }: Section): boolean => hasCheckboxes && items.length > 0;
  const prose = sections.filter(
    (section) =>
      section.prose.length + section.items.length > 0 &&
      !hasOwnCheckboxes(section) &&
      !listPath(section).some(isOutline),
  );
  return prose.length >= Math.max(minProseSections, 2 * sections.filter(hasOwnCheckboxes).length);
}

/**
 * Returns the sections whose lists and tables can be tasks. In a design document, those are only
 * the ones that a heading presents as work.
 */
export function findWorkSections(document: Document): Set<Section> {
  const { root, sections, title } = document;
  const isList = listTitle.test(normalizeHeading(title?.title ?? ""));
  const isWorkSection = (section: Section): boolean => {
    const path = listPath(section).filter((ancestor) => ancestor !== title);
    if (path.some(isOutline)) return true;
    // The nearest heading that says anything decides: "Implementation" can hold a "Review checklist".
    for (const { kind, status, title: heading } of path.toReversed()) {
      if (kind || status || workHeading.test(heading)) return true;
      if (checklistHeading.test(heading)) return false;
    }
    return path.length === 0;
  };
  const all = [root, ...sections];
  return new Set(isList || !isDesignDocument(document) ? all : all.filter(isWorkSection));
}

/**
 * Returns a test for whether steps or bullets in a section are work to do. Manuals and designs have
 * them too, in a procedure or under "Next steps", so such a file must say that they are a plan.
 */
export function createPlanTest(document: Document): (section: Section) => boolean {
  const { title, path } = document;
  const name = normalizeHeading(title?.title ?? "");
  const isPlan = planTitle.test(`${name} ${basename(path)}`) || listTitle.test(name);
  if (isPlan || !isDesignDocument(document)) return () => true;
  return (section) => {
    const headings = listPath(section).filter((ancestor) => ancestor !== title);
    const isWork = ({ title }: Section): boolean =>
      workHeading.test(title) && !/next steps/i.test(title);
    return headings.length === 0 || headings.some(isWork);
  };
}
