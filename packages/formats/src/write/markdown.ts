import { defaultPriority, printable, type Task } from "@tasks/core";
import { outlineOf, type Row } from "../order.js";
import { dependencyPhrases, escapeSubject, escapeValue } from "../read/annotations.js";
import { tidy } from "../read/checklist.js";
import { exportTitle } from "../read/markdown.js";
import { Source } from "../read/source.js";
import { oneLine, slugOf } from "../text.js";

const marks = { pending: " ", in_progress: ">", completed: "x" };
const longestResult = 200;

/** A checklist that imports back as the same plan. It names tasks by words, since ids will differ. */
export function* markdownLines(tasks: Task[]): Generator<string> {
  const rows = outlineOf(tasks);
  const positions = new Map(rows.map(({ task }, position) => [task.id, position]));
  const names = namesOfBlockers(rows);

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
      result: [task.result && oneLine(task.result, longestResult)],
    }).flatMap(([name, values]) => {
      const written = values.map((value) => escapeValue(oneLine(value ?? ""))).filter(Boolean);
      return written.length > 0 ? `${name}: ${written.join(", ")}` : [];
    });

    const margin = "  ".repeat(depth);
    const subject = escapeSubject(oneLine(task.subject) || "(blank)");
    const group = annotations.length > 0 ? ` (${annotations.join("; ")})` : "";
    yield `${margin}- [${marks[task.status]}] ${subject}${group}`;
    for (const line of bodyOf(task.description)) yield line && `${margin}  ${line}`;
  }
}

function namesOfBlockers(rows: Row[]): Map<string, string> {
  const blockers = new Set(rows.flatMap(({ task }) => task.blockedBy));
  const given = new Source("markdown");
  return new Map(
    rows
      .filter(({ task }) => blockers.has(task.id))
      .map(({ task }) => [task.id, given.uniqueId(slugOf(task.subject), { isExpected: true })]),
  );
}

/** Plain prose stays as it is. What a reader of Markdown would act on goes in a code fence. */
function bodyOf(description: string): string[] {
  const text = tidy(printable(description).split("\n"));
  if (text === "") return [];
  const isPlain =
    !/[<[]|```|~~~|^\s|\n\s*[#=]|^#/.test(text) && dependencyPhrases(text).length === 0;
  if (isPlain) return ["", ...text.split("\n"), ""];
  const longestRun = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longestRun + 1);
  return ["", `${fence}text`, ...text.split("\n"), fence, ""];
}
