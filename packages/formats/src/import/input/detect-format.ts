import { createNotAPlanError, ImportError } from "../import-error.js";
import { assertWithinLimit } from "../import-limits.js";
import { readMarkdown } from "../markdown/read-markdown.js";
import { findCsvHeader, parseCsv } from "../parsers/csv.js";
import { Fields, isRecord, type Located, listItems } from "../parsers/fields.js";
import { parseJsonValues } from "../parsers/json.js";
import type { TextFile } from "../parsers/text-file.js";
import { isBacklogTask, readBacklog } from "../readers/backlog.js";
import { type BackupFile, isBackupHeader, readBackup } from "../readers/backup.js";
import { readBeads } from "../readers/beads.js";
import { readCursorPlan } from "../readers/cursor.js";
import { readGitHub } from "../readers/github.js";
import { readPlan } from "../readers/json-plan.js";
import { readRalph } from "../readers/ralph.js";
import { findTags, readTaskMaster } from "../readers/task-master.js";
import { isTrackerHeader, readTrackerCsv } from "../readers/tracker-csv.js";
import type { Source } from "../source.js";
import { toKeyword } from "../status-and-priority.js";

/** A checklist can start with `[` too, but not with `[{`, `[[{` or `["`. */
const jsonStart = /^\s*(?:\/\/.*\s*)?(?:\{|\[\s*(?:[{"]|\[\s*\{|(?:\[\s*\]\s*)?\]\s*$))/;

// The fields that identify each JSON format.
const planFields = "subject content key blockedBy blocked_by dependsOn depends_on after".split(" ");
const beadsFields = ["issue_type", "_type", "_schema", "created_at", "close_reason"];
const taskFields = "status description details design dependencies priority subtasks".split(" ");
/** No reader takes a status from these, so finished work would be imported as pending. */
const foreignStatusFields = ["done", "completed", "state"];

/** Detects a file's format from its content, and reads it. */
export function readFile(original: TextFile): Source | BackupFile {
  const file = { ...original, text: stripFence(original.text) };
  if (file.text.trim() === "") throw new ImportError(file.name, "it is empty");
  if (jsonStart.test(file.text)) return readJson(file);
  if (isBacklogTask(file)) return readBacklog([{ ...file, folder: "tasks" }]);
  const header = findCsvHeader(file.text, isTrackerHeader);
  if (header) return readTrackerCsv(parseCsv(file, header));
  if (looksLikeCsv(file)) {
    const cause = 'this CSV file needs a header with "Summary" or "Title", and "Status" or an id';
    throw createNotAPlanError(file.name, cause);
  }
  return readCursorPlan(file) ?? readMarkdown(file);
}

/** A plan copied from a chat comes inside one code fence. Line numbers are preserved. */
function stripFence(text: string): string {
  const [, above, fence, inside] = /^(\s*)(`{3,})\w*[ \t]*(\n.*\n)\2\s*$/s.exec(text) ?? [];
  return inside && !inside.includes(`\n${fence}`) ? above + inside : text;
}

/** Keeps the bullets in the cells of an unknown CSV file from being read as a Markdown list. */
function looksLikeCsv({ name, text }: TextFile): boolean {
  const header = /^\s*(?:[^-*#\s,;][^\n,;\t]{0,60}[,;\t]){3}[^\n]*\n(?!\s*[-*#])/;
  return /\.[ct]sv$/i.test(name) || header.test(text);
}

function readJson(file: TextFile): Source | BackupFile {
  const values = parseJsonValues(file);
  const first: Located = values.next().value;
  if (isBackupHeader(first.value)) return readBackup(first, values);
  const records = [first];
  for (const record of values) assertWithinLimit("tasks", records.push(record), () => file.name);
  if (records.length === 1) return readJsonDocument(first, file);
  const isPlan = anyHas(records, planFields) && !anyHas(records, beadsFields);
  return readKnownRecords(records, file) ?? (isPlan ? readPlan(records) : readBeads(records));
}

function readJsonDocument(document: Located, file: TextFile): Source {
  const source = Array.isArray(document.value)
    ? readArray(document, file)
    : readObject(document, file);
  if (source) return source;
  const expected = 'a known export, or "tasks" that each have a "subject" and an optional "status"';
  throw createNotAPlanError(document.locate([]), `this JSON holds no tasks: expected ${expected}`);
}

function readArray(array: Located, file: TextFile): Source | undefined {
  const items = listItems(array);
  // `gh api --paginate --slurp` writes an array of pages.
  const records = items.flatMap((item) => (Array.isArray(item.value) ? listItems(item) : item));
  assertWithinLimit("tasks", records.length, () => file.name);
  const known = readKnownRecords(records, file);
  if (known) return known;
  const hasTitles = anyHas(items, ["title"]);
  if (hasTitles && anyHas(items, beadsFields)) return readBeads(items);
  if (hasTitles && !anyHas(items, [...planFields, ...taskFields])) return undefined;
  return readObject(
    { value: { tasks: array.value }, locate: (path) => array.locate(path.slice(1)) },
    file,
  );
}

function readObject(document: Located, file: TextFile): Source | undefined {
  const fields = new Fields(document);
  if (fields.has("userStories"))
    return readRalph(fields.readItems("userStories"), file.projectPath);
  if (findTags(document.value).length > 0) return readTaskMaster(document);
  if (fields.has("todos")) return readPlan(fields.readItems("todos"));
  for (const name of ["tasks", "stories", "features", "issues"]) {
    const known =
      Array.isArray(fields.peek(name)) && readKnownRecords(fields.readItems(name), file);
    if (known) return known;
  }
  if (fields.has("tasks")) return readTasksField(document, fields.readItems("tasks"));
  const known = readKnownRecords([document], file);
  const isIssue =
    fields.has("title") && anyHas([document], ["id", "status", "design", ...beadsFields]);
  if (known || isIssue || anyHas([document], ["_type", "_schema"]))
    return known ?? readBeads([document]);
  return anyHas([document], planFields) ? readPlan([document]) : undefined;
}

/** Both Task Master and our own plans keep their tasks under `tasks`. */
function readTasksField(document: Located, items: Located[]): Source | undefined {
  if (anyHas(items, foreignStatusFields) && !anyHas(items, ["status"])) return undefined;
  if (anyHas(items, ["testStrategy"]) || (anyHas(items, ["title"]) && !anyHas(items, planFields)))
    return readTaskMaster(document);
  const records = items.filter(({ value }) => isRecord(value)).map((item) => new Fields(item));
  const isNamed = (task: Fields): boolean =>
    ["subject", "content", "title"].some((name) => task.has(name));
  return records.length === 0 || records.some(isNamed) ? readPlan(items) : undefined;
}

/** Reads the formats that one record identifies, wherever in the file the records are. */
function readKnownRecords(records: Located[], { projectPath }: TextFile): Source | undefined {
  const [{ value } = { value: undefined }] = records;
  const names = new Set(Object.keys(isRecord(value) ? value : {}).map(toKeyword));
  if (names.has("passes") || (names.has("steps") && names.has("complete")))
    return readRalph(records, projectPath);
  const isGitHub = names.has("number") && names.has("title") && !names.has("status");
  return isGitHub ? readGitHub(records) : undefined;
}

function anyHas(records: Located[], names: string[]): boolean {
  return records.some(({ value }) => isRecord(value) && names.some((name) => name in value));
}
