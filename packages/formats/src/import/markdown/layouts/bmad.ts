import { linkSiblings } from "../../ordering.js";
import { findTopItem, type Item, listPath } from "../document.js";
import { isMajority, type LayoutRule } from "./layout.js";

const tasksHeading = /(tasks|tarefas|tareas) ?\/ ?sub\1|任务 ?\/ ?子任务/i;

/** A BMAD story: checkboxes such as `Task 1: Add the form`, usually under "Tasks / Subtasks". */
export const detectBmad: LayoutRule = ({ work }) => {
  const listed = work.filter(({ section }) =>
    listPath(section).some(({ title }) => tasksHeading.test(title)),
  );
  const isTask = (item: Item): boolean =>
    /^[*_]*task \d+(?:\.\d+)*(?:[*_]*[:.：]| +[^\s(])/i.test(findTopItem(item).text);
  if (listed.length === 0 && !isMajority(work, isTask)) return undefined;
  return { name: "a BMAD story", items: listed.length > 0 ? listed : work, link: linkSiblings };
};
