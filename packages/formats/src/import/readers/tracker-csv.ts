import type { CsvTable } from "../parsers/csv.js";
import { Fields } from "../parsers/fields.js";
import { Source, type SourceTask } from "../source.js";
import { parseStatus, type SourceStatus, toKeyword, toTaskState } from "../status-and-priority.js";

/** The names that Jira, Linear and hand-made sheets give to each column, most specific first. */
const columns = {
  subject: ["summary", "title", "subject", "task name", "task"],
  id: ["issue key", "key", "id", "issue id"],
  status: ["status", "state"],
  parent: [
    "parent key",
    "parent",
    "parent id",
    "parent issue",
    "custom field (epic link)",
    "epic link",
  ],
  blockedBy: ["inward issue link (blocks)", "blocked by", "depends on", "dependencies"],
  blocks: ["outward issue link (blocks)", "blocks"],
};

/** Whether these cells are the header of a tracker's export. */
export function isTrackerHeader(cells: string[]): boolean {
  const keywords = new Set(cells.map(toKeyword));
  const hasAny = (names: string[]): boolean => names.some((name) => keywords.has(toKeyword(name)));
  return hasAny(columns.subject) && hasAny([...columns.id, ...columns.status, "issue type"]);
}

/** Reads a CSV export of Jira or Linear. */
export function readTrackerCsv({ header, records }: CsvTable): Source {
  const keywords = header.map(toKeyword);
  const findColumn = (names: string[]): string | undefined =>
    names.find((name) => keywords.includes(toKeyword(name)));
  const isJira = keywords.includes("summary") && keywords.some((name) => name.startsWith("issue"));
  const tracker = isJira ? "Jira" : keywords.includes("team") ? "Linear" : "tracker";
  const source = new Source("csv", `a ${tracker} CSV file`);
  if (!findColumn(columns.status)) {
    source.warn('The file has no "Status" column, so every task is read as pending.');
  }

  const subjectColumn = findColumn(columns.subject) ?? "";
  const hasIds = findColumn(columns.id) !== undefined;

  // Jira refers to a parent by its numeric id, and to everything else by its key.
  const keysById = new Map<string, string>();
  for (const record of records) {
    const row = new Fields(record);
    // In an export every issue has a key and a status, so a row with neither is a total or a note.
    if (hasIds && ![...columns.id, ...columns.status].some((name) => row.has(name))) {
      source.skip(`the row at ${row.locate()}, which has no id or status`);
      continue;
    }
    const task = readTask(row, subjectColumn, source);
    source.tasks.push(task);
    keysById.set(`${row.peek("issue id") ?? task.id}`.trim(), task.id);
  }
  const resolve = (reference: string): string => keysById.get(reference) ?? reference;
  for (const task of source.tasks) {
    task.parent &&= resolve(task.parent);
    task.blockedBy = task.blockedBy.map(resolve);
    task.blocks = task.blocks?.map(resolve);
  }
  return source;
}

/**
 * A project can define its own statuses. Jira gives the category of each, and Linear has a column
 * for the time at which an issue was cancelled, completed or started.
 */
function findCategory(row: Fields): SourceStatus | undefined {
  const hasTime = (column: string): boolean => /\d[-/. ]\d/.test(`${row.peek(column)}`);
  const category =
    row.peek("status category") ?? ["canceled", "completed", "started"].find(hasTime);
  return parseStatus(`${category ?? ""}`);
}

function readTask(row: Fields, subjectColumn: string, source: Source): SourceTask {
  const readFirst = (names: string[]): string | undefined =>
    row.readTexts(names.find((name) => row.has(name)) ?? "")[0];
  const readList = (names: string[]): string[] =>
    names
      .flatMap((name) => row.readTexts(name))
      .flatMap((cell) => cell.split(/[,;]/))
      .map((item) => item.trim())
      .filter(Boolean);

  const subject = row.requireText(subjectColumn);
  const id = source.reserveId(readFirst(columns.id), subject);
  const warn = (message: string): void => source.warn(`${id}: ${message}.`);

  const status = readFirst(columns.status);
  const resolution = `${row.peek("resolution") ?? ""}`;
  const state =
    parseStatus(resolution) === "cancelled"
      ? toTaskState(resolution, warn)
      : toTaskState(
          status,
          warn,
          status === undefined ? "pending" : (parseStatus(status) ?? findCategory(row)),
        );
  if (row.peek("archived") && state.status !== "completed") {
    Object.assign(state, toTaskState("archived", warn, "cancelled"), { hold: undefined });
  }
  return {
    id,
    subject,
    description: row.readProse("description")?.trim(),
    ...state,
    owner: readFirst(["assignee"])?.replace(/^unassigned$/i, "") || undefined,
    priority: row.readPriority(warn),
    labels: readList(["labels"]),
    notes: row.readTexts("comment").map((text) => ({ text })),
    parent: readFirst(columns.parent),
    blockedBy: readList(columns.blockedBy),
    blocks: readList(columns.blocks),
    otherFields: row.listUnread(),
    locate: row.locate,
  };
}
