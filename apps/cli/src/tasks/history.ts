import { type FieldChange, formatIds, type HistoryEntry, singleLine } from "@tasks/core";
import { formatTime } from "../terminal/format.js";
import { table, truncate } from "../terminal/layout.js";
import { getTerminalWidth, style } from "../terminal/style.js";
import { joinFacts } from "./rows.js";

export function renderHistoryTable(entries: HistoryEntry[]): string[] {
  const rows = entries.map((entry) => [
    style.dim(formatTime(entry.at)),
    style.magenta(singleLine(entry.agent)),
    singleLine(entry.action.replace("_", " ")),
    style.bold(`#${singleLine(entry.taskId)}`),
    describeChanges(entry) || singleLine(entry.subject ?? ""),
  ]);
  return table(rows, { width: getTerminalWidth() });
}

function describeChanges({ action, changes = {}, note }: HistoryEntry): string {
  // For these, the action already implies the change of status and owner.
  const isImplied = (field: string): boolean =>
    ["claimed", "completed", "released"].includes(action) && ["status", "owner"].includes(field);
  const facts = Object.entries(changes).filter(([field]) => !isImplied(field));
  return joinFacts([
    ...facts.map(([field, change]) => `${style.dim(singleLine(field))} ${describe(change)}`),
    note && singleLine(note),
  ]);
}

function describe({ from, to, added = [], removed = [] }: FieldChange): string {
  if (added.length + removed.length > 0) {
    const signed = (sign: string, ids: string[]): string =>
      ids.length > 0 ? sign + formatIds(ids, 5) : "";
    return singleLine(`${signed("+", added)} ${signed("-", removed)}`.trim());
  }
  const shown = (value: unknown): string =>
    truncate(singleLine(typeof value === "string" ? value : JSON.stringify(value)), 60);
  const isEmpty = (value: unknown): boolean =>
    value === undefined || value === "" || (Array.isArray(value) && value.length === 0);
  const now = isEmpty(to) ? "none" : shown(to);
  return isEmpty(from) ? now : `${shown(from)} → ${now}`;
}
