import { defaultPriority, printable, type Task } from "@tasks/core";
import { flattenTree, type TreeRow } from "../graph/tree.js";
import {
  escapeSubject,
  escapeValue,
  findDependencyFields,
} from "../import/markdown/annotations.js";
import { exportTitle } from "../import/markdown/document.js";
import { createUniqueNamer, joinLines, slugify, toOneLine } from "../text.js";

const marks = { pending: " ", in_progress: ">", completed: "x" };
const maxResultLength = 200;

/** Writes a checklist that imports as the same plan. Edges use slugs, because ids will differ. */
export function* formatMarkdown(tasks: Task[]): Generator<string> {
  const rows = flattenTree(tasks);
  const positions = new Map(rows.map(({ task }, position) => [task.id, position]));
  const names = nameBlockers(rows);

  yield exportTitle;
  yield "";
  for (const { task, depth } of rows) {
    const after = task.blockedBy
      .filter((id) => positions.has(id))
      .sort((a, b) => (positions.get(a) ?? 0) - (positions.get(b) ?? 0))
      .map((id) => names.get(id));
    const annotations = Object.entries({
      id: [names.get(task.id)],
      after,
      priority: task.priority === defaultPriority ? [] : [`${task.priority}`],
      labels: task.labels,
      owner: [task.owner],
      hold: [task.hold],
      result: [task.result && toOneLine(task.result, maxResultLength)],
    }).flatMap(([name, values]) => {
      const written = values.map((value) => escapeValue(toOneLine(value ?? ""))).filter(Boolean);
      return written.length > 0 ? `${name}: ${written.join(", ")}` : [];
    });

    const margin = "  ".repeat(depth);
    const subject = escapeSubject(toOneLine(task.subject) || "(blank)");
    const group = annotations.length > 0 ? ` (${annotations.join("; ")})` : "";
    yield `${margin}- [${marks[task.status]}] ${subject}${group}`;
    for (const line of formatDescription(task.description)) yield line && `${margin}  ${line}`;
  }
}

function nameBlockers(rows: TreeRow[]): Map<string, string> {
  const blockers = new Set(rows.flatMap(({ task }) => task.blockedBy));
  const makeUnique = createUniqueNamer();
  return new Map(
    rows
      .filter(({ task }) => blockers.has(task.id))
      .map(({ task }) => [task.id, makeUnique(slugify(task.subject))]),
  );
}

/** Puts a description in a code fence if a Markdown parser would interpret any of it. */
function formatDescription(description: string): string[] {
  const text = joinLines(printable(description).split("\n"));
  if (text === "") return [];
  const isPlain =
    !/[<[]|```|~~~|^\s|\n\s*[#=]|^#/.test(text) && findDependencyFields(text).length === 0;
  if (isPlain) return ["", ...text.split("\n"), ""];
  const longestRun = (text.match(/`+/g) ?? []).reduce((max, run) => Math.max(max, run.length), 2);
  const fence = "`".repeat(longestRun + 1);
  return ["", `${fence}text`, ...text.split("\n"), fence, ""];
}
