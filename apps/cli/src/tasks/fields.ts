import type { Metadata, TaskId } from "@tasks/core";
import type { Argument, Option, Parser } from "../framework/command.js";
import { type Synonyms, UsageError } from "../framework/errors.js";
import { choose, json, taskId, taskIds, wholeNumber } from "../framework/values.js";

type ParsedOption<Value> = Option & { value: string; parse: Parser<Value> };

export const idArgument = {
  parse: taskId,
  help: "The task's id, such as 3",
} as const satisfies Argument;

export const idsArgument = {
  parse: taskIds,
  many: true,
  help: "One or more task ids, such as 3 or 3,4,7",
} as const satisfies Argument;

/** The ids that `idsArgument` was given, each once. */
export function flattenIds(groups: TaskId[][]): TaskId[] {
  const ids = [...new Set(groups.flat())];
  if (ids.length === 0) throw new UsageError(`IDS is empty. ${idsArgument.help}.`);
  return ids;
}

export function idsOption(help: string): ParsedOption<TaskId[]> & { many: true } {
  return { value: "IDS", parse: taskIds, many: true, help };
}

const synonyms: Synonyms = {
  pending: ["todo", "open", "new"],
  in_progress: ["doing", "started", "active", "running", "wip"],
  completed: ["done", "closed", "finished"],
};

export function statusOption<const Choice extends string>(
  choices: readonly Choice[],
  help: string,
): ParsedOption<Choice> {
  const parse = (text: string, name: string): Choice => choose(choices, text, name, synonyms);
  return { short: "s", value: "STATUS", choices, parse, help };
}

/** What `add` and `update` both set. */
export const fieldOptions = {
  description: { short: "d", value: "TEXT", help: "The details needed to do the task" },
  activeForm: { value: "TEXT", help: 'Shown while in progress, such as "Writing the API"' },
  after: idsOption("Wait for these tasks, such as 1,2"),
  before: idsOption("Make these tasks wait for it"),
  priority: {
    short: "p",
    value: "N",
    parse: (text: string, name: string): number => wholeNumber(0, 4)(text.replace(/^p/i, ""), name),
    help: "From 0, the highest, to 4 (default: 2)",
  },
  label: { short: "l", value: "LABEL", many: true, help: "Add a label; may be repeated" },
  parent: { value: "ID", parse: taskId, help: "Make it a subtask of this task" },
  owner: { value: "NAME", help: "Assign it" },
  hold: { value: "REASON", help: "Put it on hold, so that nobody claims it" },
  metadata: {
    value: "JSON",
    // The list checks that it is an object.
    parse: (text: string, name: string): Metadata => json(text, name) as Metadata,
    help: "Your own fields, merged by key; null removes a key",
  },
} as const satisfies Record<string, Option>;

export const forceOption = {
  short: "f",
  help: "Override blockers, holds and ownership, and skip hooks",
} as const satisfies Option;
