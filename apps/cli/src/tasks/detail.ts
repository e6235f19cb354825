import {
  formatIds,
  type HoldKind,
  printable,
  singleLine,
  type Task,
  type TaskId,
  type TaskWithContext,
} from "@tasks/core";
import { formatTime } from "../terminal/format.js";
import { table } from "../terminal/layout.js";
import { style } from "../terminal/style.js";
import { formatPhase, formatUsage } from "./job.js";
import { formatOwner, formatTitle } from "./rows.js";
import { formatStageLabel, formatStageName } from "./stages.js";

const holdNames: Record<HoldKind, string> = {
  question: "waiting for the answer to a question",
  review: "waiting for a review",
  failed: "failed",
};

/** Everything about one task, below its title. */
export function formatDetails(task: TaskWithContext): string[] {
  return [
    ...table(listFields(task)).map((line) => `  ${line}`),
    ...section(
      task.holdKind === "question" ? "Question" : "Reason for the hold",
      task.holdKind && task.hold ? formatBlockQuote(task.hold) : [],
    ),
    ...section("Description", task.description ? formatBlockQuote(task.description) : []),
    ...section("Result", task.result ? formatBlockQuote(task.result) : []),
    ...section(
      "Notes",
      task.notes.flatMap(({ author, at, text }) => [
        `  ${style.magenta(singleLine(author))} ${style.dim(formatTime(at))}`,
        ...formatBlockQuote(text),
      ]),
    ),
    ...section(
      "Builds on",
      task.blockerResults.flatMap((blocker) => [
        `  ${formatTitle(blocker)}`,
        ...(blocker.result ? formatBlockQuote(blocker.result) : []),
      ]),
    ),
  ];
}

function listFields(task: Task): string[][] {
  const ids = (some: TaskId[]): string => formatIds(some, Infinity);
  const time = (at: string | undefined): string | undefined => at && formatTime(at);
  const line = (text: string | undefined): string | undefined => text && singleLine(text);
  const { subtasks, openSubtasks, metadata: allMetadata = {} } = task;
  const { importId, importChecksum, importedFrom, ...metadata } = allMetadata;
  const facts = {
    Status: formatStatus(task),
    Owner: formatOwner(task),
    "Lease ends": time(task.claim?.expiresAt),
    Phase: formatPhase(task),
    Hold: task.holdKind ? holdNames[task.holdKind] : line(task.hold),
    Commit: line(task.commit),
    Changes: task.unchanged && "no file changed",
    Usage: formatUsage(task.usage),
    "Active form": line(task.activeForm),
    Priority: `P${task.priority}`,
    Labels: line(task.labels.join(", ")),
    "Blocked by": ids(task.openBlockers),
    "Blocked through": task.blockedAncestor && `parent #${task.blockedAncestor}`,
    Blocks: task.status !== "completed" && ids(task.blocks),
    Branch: line(task.branch),
    Plan: task.plan !== task.id && task.plan !== task.parent && task.plan && `#${task.plan}`,
    "Part of": task.parent && `#${task.parent}`,
    Subtasks: subtasks.length > 0 && `${ids(subtasks)} (${openSubtasks.length} open)`,
    Runs: line(task.attempts?.map(({ run, machine }) => `${run} on ${machine}`).join(", ")),
    Imported: line(
      formatOrigin(importedFrom) ?? (importId === undefined ? undefined : String(importId)),
    ),
    Metadata: Object.keys(metadata).length > 0 && line(JSON.stringify(metadata)),
    Created: time(task.createdAt),
    Started: time(task.startedAt),
    Completed: time(task.completedAt),
  };
  return Object.entries(facts).flatMap(([name, fact]) => (fact ? [[style.dim(name), fact]] : []));
}

function formatOrigin(importedFrom: unknown): string | undefined {
  if (importedFrom === undefined) return undefined;
  const { format, id, fields } = (importedFrom ?? {}) as Record<string, unknown>;
  if (typeof format !== "string") return JSON.stringify(importedFrom);
  const more = Object.keys(fields ?? {}).length > 0 ? `, with ${JSON.stringify(fields)}` : "";
  return `from ${format}${id === undefined ? "" : ` ${id}`}${more}`;
}

function formatStatus({ stage, status, archived }: Task): string {
  const extras = [
    stage === status ? [] : formatStageName(status),
    archived ? "archived" : [],
  ].flat();
  return formatStageLabel(stage) + (extras.length > 0 ? style.dim(` (${extras.join(", ")})`) : "");
}

/** Prefixes each line with a bar, so that users' text cannot imitate the CLI's own output. */
export function formatBlockQuote(text: string): string[] {
  const lines = printable(text).trimEnd().split("\n");
  return lines.map((line) => `  ${style.dim("│")} ${line}`.trimEnd());
}

function section(title: string, lines: string[]): string[] {
  return lines.length > 0 ? ["", style.bold(title), ...lines] : [];
}
