import { linkSiblings } from "../../ordering.js";
import { type Item, isInside, type Table } from "../document.js";
import { normalizeHeading } from "../headings.js";
import { type LayoutRule, listCheckboxes } from "./layout.js";

const stepWords =
  "steps?|tasks?|tarea|tarefa|paso|passo|aufgabe|schritt|задача|шаг|步骤|任务|タスク|작업";
const columns = {
  step: new RegExp(`^(?:${stepWords})(?: ?(?:name|id|no|名称|内容|编号|描述))?$`),
  subject: /^(?:title|name|action|what|work|description|内容|工作内容|描述|说明)$/,
  status: /^(?:status|state|done|estado|статус|状态|状態|상태)$/,
  dependencies: /^(?:depends(?: on)?|dependencies|deps|blocked by|after|依赖|前置.*)$/,
};
const rowNumber = /^[*_`]*[A-Z]{0,4}-?\d+(?:[.-]\d+)*[a-z]?[.*_`]*$/i;

/** Plans whose steps are the rows of tables. */
export const detectTables: LayoutRule = (document) => {
  if (listCheckboxes(document).length > 0) return undefined;
  const items = [...document.workSections]
    .filter((section) => !isInside(section, "non-task"))
    .flatMap(({ tables }) => tables.flatMap(readTaskRows));
  return items.length > 0 ? { name: "a table of steps", items, link: linkSiblings } : undefined;
};

/** Presents a table's rows as items, if its header or its section shows that they are tasks. */
export function readTaskRows({ section, rows: [headerRow, ...rows] }: Table): Item[] {
  const header = headerRow?.cells ?? [];
  const names = header.map(normalizeHeading);
  const find = (pattern: RegExp, from = 0): number =>
    names.findIndex((name, at) => at >= from && pattern.test(name));
  const isNumbered = rows.every(({ cells }) => rowNumber.test(cells[0] ?? ""));
  const isPlanSection = isInside(section, "phase") || isInside(section, "task-list");
  if (find(columns.step) < 0 && !(isPlanSection && isNumbered)) return [];

  const first = isNumbered ? 1 : 0;
  const candidates = [find(columns.step, first), find(columns.subject, first), first];
  const subjectAt = candidates.find((at) => at >= 0) ?? first;
  const [statusAt, dependenciesAt] = [find(columns.status), find(columns.dependencies)];
  return rows.map(({ line, cells }) => ({
    line,
    section,
    text: [isNumbered && cells[0], cells[subjectAt]].filter(Boolean).join(" "),
    status: cells[statusAt] || undefined,
    body: cells.flatMap((cell, at) => {
      if (cell === "" || at < first || at === subjectAt || at === statusAt) return [];
      return `${at === dependenciesAt ? "Depends on" : (header[at] ?? "").slice(0, 100)}: ${cell}`;
    }),
  }));
}
