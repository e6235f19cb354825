import { linkSiblings } from "../ordering.js";
import { parseYaml, splitFrontMatter } from "../parsers/front-matter.js";
import type { TextFile } from "../parsers/text-file.js";
import type { Source } from "../source.js";
import { readPlan } from "./json-plan.js";

/** Reads the `todos` in the front matter of a Cursor plan, if the file has any. */
export function readCursorPlan(file: TextFile): Source | undefined {
  const { yaml = "", firstLine } = splitFrontMatter(file.text) ?? {};
  if (!/^todos\s*:/im.test(yaml)) return undefined;
  const todos = parseYaml({ ...file, text: yaml }, firstLine).readItems("todos");
  if (todos.length === 0) return undefined;

  const source = readPlan(todos, "a Cursor plan");
  // Its ids are words such as "tests", which unrelated plans share.
  source.hasIds = false;
  const origin = file.projectPath && `Source: ${file.projectPath}`;
  for (const task of source.tasks) task.description ??= origin;
  // A plan that states any dependency between its tasks has said what the order is.
  const ids = new Set(source.tasks.map(({ id }) => id));
  if (!source.tasks.some(({ blockedBy }) => blockedBy.some((id) => ids.has(id))))
    source.addImpliedEdges = () => linkSiblings(source.tasks);
  return source;
}
