import { ImportError } from "../import-error.js";
import type { Fields } from "../parsers/fields.js";
import { parseYaml, splitFrontMatter } from "../parsers/front-matter.js";
import type { TextFile } from "../parsers/text-file.js";
import { Source, type SourceNote, type SourceTask } from "../source.js";
import {
  parseStatus,
  type SourceStatus,
  type TaskState,
  toKeyword,
  toTaskState,
} from "../status-and-priority.js";

/** The folders of a backlog. If two tasks share an id, references resolve to the first. */
export const backlogFolders = [
  "tasks",
  "completed",
  "drafts",
  "archive/tasks",
  "archive/drafts",
  "archive",
];

export interface BacklogFile extends TextFile {
  folder: string;
}

/** Whether a Markdown file is one task of a backlog, and not a plan with front matter. */
export function isBacklogTask({ text }: TextFile): boolean {
  const yaml = splitFrontMatter(text)?.yaml ?? "";
  return [/^id:/m, /^title:/m, /^status:/m, /^created_date:/m].every((field) => field.test(yaml));
}

export function readBacklog(files: BacklogFile[], config?: TextFile): Source {
  const source = new Source("backlog", "Backlog.md");
  const statuses = config ? readStatuses(config) : [];
  for (const file of files) {
    const parts = splitFrontMatter(file.text);
    if (parts) {
      const fields = parseYaml({ name: file.name, text: parts.yaml }, parts.firstLine);
      source.tasks.push(readTask(fields, parts.body, file.folder, statuses, source));
    } else if (/^\s*---/.test(file.text)) {
      throw new ImportError(`${file.name}:1`, "the front matter has no closing ---");
    } else if (!/readme\.md$/i.test(file.name)) {
      source.skip(`${file.name}, which has no front matter`);
    }
  }
  resolveReferences(source);
  return source;
}

/** Parses only `statuses`, because Backlog.md accepts others that are not valid YAML. */
function readStatuses({ name, text }: TextFile): string[] {
  const setting = /^statuses:.*(?:\n[ \t\]-].*)*/m.exec(text);
  if (!setting) return [];
  const firstLine = text.slice(0, setting.index).split("\n").length;
  return parseYaml({ name, text: setting[0] }, firstLine).readTexts("statuses").map(toKeyword);
}

function readTask(
  fields: Fields,
  body: string,
  folder: string,
  statuses: string[],
  source: Source,
): SourceTask {
  const subject = fields.requireText("title");
  const id = source.reserveId(fields.readText("id") ?? subject);
  const warn = (message: string): void => source.warn(`${id}: ${message}.`);
  const status = fields.readText("status");
  const state = applyFolderState(
    toTaskState(status, warn, inferStatus(statuses, status, warn)),
    folder,
  );
  const { description, summary, notes } = splitBody(body);

  const [owner, ...otherAssignees] = fields.readTexts("assignee");
  if (otherAssignees.length > 0) {
    warn(`has several assignees, and the first, ${owner}, becomes its owner`);
    fields.keep("assignee");
  }
  return {
    id,
    subject,
    description,
    ...state,
    result: [state.result, summary].filter(Boolean).join("\n\n") || undefined,
    owner: owner?.replace(/^@/, ""),
    priority: fields.readPriority(warn),
    labels: fields.readTexts("labels"),
    notes,
    blockedBy: fields.readTexts("dependencies").flatMap((ids) => ids.split(/\s*,\s*/)),
    parent: fields.readText("parent_task_id") ?? fields.readText("parent"),
    createdAt: fields.readTime("created_date", warn),
    completedAt: state.status === "completed" ? fields.readTime("completed_date", warn) : undefined,
    otherFields: fields.listUnread(),
    locate: fields.locate,
  };
}

/** A project's own statuses are the columns of its board, from not started to done. */
function inferStatus(
  columns: string[],
  status: string | undefined,
  warn: (message: string) => void,
): SourceStatus | undefined {
  if (status === undefined) return "pending";
  const column = columns.indexOf(toKeyword(status));
  const known = parseStatus(status);
  if (known || column < 0) return known;
  const lastPending = columns.findLastIndex((other) => parseStatus(other) === "pending");
  const doneAt = columns.findIndex((other) => parseStatus(other) === "completed");
  const isDone = column >= (doneAt < 0 ? columns.length - 1 : doneAt);
  const inferred =
    column <= Math.max(lastPending, 0) ? "pending" : isDone ? "completed" : "in_progress";
  warn(`the status "${status}" is read as ${inferred}, from its place in config.yml`);
  return inferred;
}

function applyFolderState(state: TaskState, folder: string): TaskState {
  if (state.status === "completed" || folder === "tasks") return state;
  if (folder === "drafts") return { status: "pending", hold: "Imported as a draft" };
  if (folder === "completed") return { status: "completed" };
  return { status: "completed", result: "Cancelled (archived before it was done)" };
}

/** Extracts the summary and the comments from a task's text. The rest is its description. */
function splitBody(body: string): { description: string; summary?: string; notes: SourceNote[] } {
  let rest = body;
  const takeSection = (title: string, marker: string): string | undefined => {
    const [begin, end] = [`<!-- ${marker}:BEGIN -->`, `<!-- ${marker}:END -->`];
    const start = rest.indexOf(begin);
    const stop = rest.indexOf(end, start);
    if (start < 0 || stop < 0) return undefined;
    const text = rest.slice(start + begin.length, stop).trim();
    const before = rest.slice(0, start).replace(new RegExp(`## ${title}\\s*$`), "");
    rest = before + rest.slice(stop + end.length).trimStart();
    return text;
  };
  const summary = takeSection("Final Summary", "SECTION:FINAL_SUMMARY");
  const notes = parseComments(takeSection("Comments", "COMMENTS") ?? "");
  const description = rest
    .replace(/^<!-- [A-Z_:]+:(?:BEGIN|END) -->[ \t]*\n?/gm, "")
    .replace(/^\s*## Description[ \t]*\n/, "")
    .trim();
  return { description, summary, notes };
}

function parseComments(section: string): SourceNote[] {
  return section
    .split(/(?<=^---\n)\n+(?=(?:author|created):)/m)
    .map((comment) => {
      const parts =
        /^(?:author: @?(.*)\n)?(?:created: ([\d-]{10} \d\d:\d\d)\n)?---\n([\s\S]*)\n---\s*$/;
      const [, author, created, text = comment] = parts.exec(comment) ?? [];
      return { text: text.trim(), author, at: new Date(`${created}Z`).toJSON() ?? undefined };
    })
    .filter((note) => note.text !== "");
}

/**
 * A reference may have another letter case, zero padding, or a prefix that the project used before.
 */
function resolveReferences(source: Source): void {
  const extractNumber = (id: string): string => id.replace(/^\D*/, "").replace(/\b0+(?=\d)/g, "");
  const normalizeName = (id: string): string =>
    (/^draft/i.test(id) ? "draft-" : "") + extractNumber(id);
  const ids = new Map<string, string>();
  for (const { id } of source.tasks.toReversed()) ids.set(normalizeName(id), id);
  for (const { id } of source.tasks.toReversed()) ids.set(id.toLowerCase(), id);

  const resolve = (reference: string): string => {
    const isTask = /\d/.test(reference) && !/^(doc|decision|m)-/i.test(reference);
    const byNumber = isTask ? ids.get(normalizeName(reference)) : undefined;
    return ids.get(reference.toLowerCase()) ?? byNumber ?? reference;
  };
  for (const task of source.tasks) {
    task.blockedBy = task.blockedBy.map(resolve);
    task.parent &&= resolve(task.parent);
  }
}
