import { type Document, isOutline, listPath, type Section } from "../document.js";
import { checklistHeading, normalizeHeading } from "../headings.js";

const minProseSections = 6;
const workHeading =
  /\b(?:tasks|task (?:list|breakdown)|to-?dos?|steps|implementa\p{L}+|roadmap|backlog|milestones|action (?:items|plan)|work|remaining|bugs|tareas|tarefas|aufgaben)\b|^[\W\d]*plan\W*$|tâches|задачи|任务|待办|实施|実装|タスク|작업|구현/iu;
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

/** Returns the sections that the title or a heading presents as work. */
export function findWorkSections({ root, sections, title }: Document): Section[] {
  const isList = listTitle.test(normalizeHeading(title?.title ?? ""));
  return [root, ...sections].filter((section) => {
    const path = listPath(section).filter((ancestor) => ancestor !== title);
    if (isList || path.some(isOutline)) return true;
    // The nearest heading that says anything decides: "Implementation" can hold a "Review checklist".
    for (const { kind, status, title: heading } of path.toReversed()) {
      if (kind || status || workHeading.test(heading)) return status !== "deferred";
      if (checklistHeading.test(heading)) return false;
    }
    return path.length === 0;
  });
}
