import type { Task, TaskPage } from "@tasks/core";
import type { Option, Outcome } from "../framework/command.js";
import { UsageError } from "../framework/errors.js";
import { wholeNumber } from "../framework/values.js";
import { style } from "../terminal/style.js";
import { renderTaskTable } from "./rows.js";

const defaultLimit = 50;

export const limitOptions = {
  limit: {
    short: "n",
    value: "N",
    parse: wholeNumber(),
    help: `Show this many (default: ${defaultLimit})`,
  },
  all: { short: "a", help: "Show all" },
} as const satisfies Record<string, Option>;

export const pageOptions = {
  ...limitOptions,
  offset: { value: "N", parse: wholeNumber(), help: "Skip this many first" },
} as const satisfies Record<string, Option>;

export function resolveLimit({ limit, all }: { limit?: number; all?: true }): number | undefined {
  if (all && limit !== undefined) throw new UsageError("Give --limit or --all, not both.");
  return all ? undefined : (limit ?? defaultLimit);
}

export function withoutLongTexts({ description, notes, result, ...row }: Task): Partial<Task> {
  return row;
}

/** A page of tasks without their long texts. A truncated page says how to get the rest. */
export function toPageOutcome(
  { tasks, total, warnings }: TaskPage,
  { offset = 0, whenEmpty }: { offset?: number; whenEmpty: string },
): Outcome {
  const end = offset + tasks.length;
  const next = tasks.length > 0 && end < total ? `, or --offset ${end} for the next page` : "";
  const more =
    tasks.length < total
      ? `Showing ${tasks.length} of ${total}. Use --all for all of them${next}.`
      : undefined;
  return {
    json: { tasks: tasks.map(withoutLongTexts), total, more, warnings },
    text: () =>
      total === 0 ? whenEmpty : [...renderTaskTable(tasks), ...(more ? [style.dim(more)] : [])],
  };
}
