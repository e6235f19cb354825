import { ImportError } from "../import-error.js";
import { readMarkdown } from "../markdown/read-markdown.js";
import { Fields, isRecord, type Located, listItems } from "../parsers/fields.js";
import { parseJsonValues } from "../parsers/json.js";
import type { TextFile } from "../parsers/text-file.js";
import { isBacklogTask, readBacklog } from "../readers/backlog.js";
import { type BackupFile, isBackupHeader, readBackup } from "../readers/backup.js";
import { readBeads } from "../readers/beads.js";
import { readPlan } from "../readers/json-plan.js";
import { findTags, readTaskMaster } from "../readers/task-master.js";
import type { Source } from "../source.js";

/** A checklist can open with `[` too, but not with `[{` or `["`. */
const jsonStart = /^\s*(?:\/\/.*\s*)?(?:\{|\[\s*(?:[{"]|\]\s*$))/;
const planFields = [
  "subject",
  "content",
  "key",
  "blockedBy",
  "blocked_by",
  "dependsOn",
  "depends_on",
  "after",
];
const beadsFields = ["issue_type", "_type", "_schema", "created_at", "close_reason"];

/** Detects a file's format from its content, and reads it. */
export function readFile({ name, text }: TextFile): Source | BackupFile {
  const file = { name, text: stripFence(text) };
  if (file.text.trim() === "") throw new ImportError(file.name, "it is empty");
  if (!jsonStart.test(file.text)) {
    return isBacklogTask(file) ? readBacklog([{ ...file, folder: "tasks" }]) : readMarkdown(file);
  }
  const values = parseJsonValues(file);
  const first = values[0] as Located;
  if (isBackupHeader(first.value)) return readBackup(first, values.slice(1));
  if (values.length === 1) return readDocument(first);
  return anyHas(values, planFields) && !anyHas(values, beadsFields)
    ? readPlan(values)
    : readBeads(values);
}

/** A plan copied from a chat comes inside one code fence. Line numbers are preserved. */
function stripFence(text: string): string {
  const [, above, fence, inside] = /^(\s*)(`{3,})\w*[ \t]*(\n.*\n)\2\s*$/s.exec(text) ?? [];
  return inside && !inside.includes(`\n${fence}`) ? above + inside : text;
}

function readDocument(document: Located): Source {
  if (Array.isArray(document.value)) {
    const items = listItems(document);
    if (anyHas(items, beadsFields) && anyHas(items, ["title"])) return readBeads(items);
    const value = { tasks: document.value };
    return readDocument({ value, locate: (path) => document.locate(path.slice(1)) });
  }
  const fields = new Fields(document);
  if (findTags(document.value).length > 0) return readTaskMaster(document);
  if (fields.has("todos")) return readPlan(fields.readItems("todos"));
  if (fields.has("tasks")) {
    const items = fields.readItems("tasks");
    const isTaskMaster =
      anyHas(items, ["testStrategy"]) || (anyHas(items, ["title"]) && !anyHas(items, planFields));
    return isTaskMaster ? readTaskMaster(document) : readPlan(items);
  }
  if (anyHas([document], ["title", "_type", "_schema"])) return readBeads([document]);
  if (anyHas([document], planFields)) return readPlan([document]);
  const cause = 'this JSON holds no tasks: expected "tasks", "todos", or a task on each line';
  throw new ImportError(fields.locate(), cause);
}

function anyHas(records: Located[], names: string[]): boolean {
  return records.some(({ value }) => isRecord(value) && names.some((name) => name in value));
}
