import { table } from "../terminal/layout.js";
import { style } from "../terminal/style.js";
import {
  type Argument,
  type Command,
  type Option,
  type Outcome,
  sharedOptions,
  toFlag,
  toPlaceholder,
} from "./command.js";
import { type CommandEntry, type CommandGroups, indexByName } from "./command-groups.js";
import { quoted, type Synonyms, suggestion, UsageError } from "./errors.js";

const synonyms: Synonyms = {
  add: ["create", "new"],
  list: ["ls", "search", "find"],
  show: ["get", "view", "info"],
  update: ["edit", "set", "modify", "assign", "reopen"],
  claim: ["start", "take", "next"],
  done: ["complete", "finish", "close"],
  note: ["comment"],
  delete: ["rm", "remove"],
  log: ["history"],
  stop: ["kill", "cancel"],
  "--version": ["version"],
};

export function findCommand(groups: CommandGroups, name: string): CommandEntry {
  const commandTable = indexByName(groups);
  const entry = commandTable.get(name);
  if (entry) return entry;
  const hint = suggestion(name, commandTable.keys(), synonyms);
  throw new UsageError(`There is no command ${quoted(name)}.${hint}`);
}

/** The help of one command or, with no name, of the program. */
export async function getHelp(groups: CommandGroups, name: string | undefined): Promise<Outcome> {
  const lines =
    name === undefined ? renderProgramHelp(groups) : await renderCommandHelp(groups, name);
  return { json: { help: lines.join("\n") }, text: () => lines };
}

function renderProgramHelp(groups: CommandGroups): string[] {
  const width = Math.max(...[...indexByName(groups).keys()].map((name) => name.length));
  return [
    "A task graph that agents and people share, and work that runs in the background.",
    "",
    `${style.bold("Usage:")} tasks COMMAND [OPTIONS]`,
    ...Object.entries(groups).flatMap(([title, commands]) =>
      section(
        title,
        Object.entries(commands).map(([name, { summary }]) => [name.padEnd(width), summary]),
      ),
    ),
    ...section("Options of every command", toOptionRows(sharedOptions)),
    "",
    'Start with: tasks add "Design the schema". For examples: tasks COMMAND --help',
  ];
}

async function renderCommandHelp(groups: CommandGroups, name: string): Promise<string[]> {
  const { summary, load } = findCommand(groups, name);
  const command: Command = (await load()).default;
  const positionals = Object.entries(command.arguments ?? {});
  return [
    `${summary}.`,
    ...(command.details ? ["", command.details] : []),
    "",
    [style.bold("Usage:"), "tasks", name, ...positionals.map(formatUsage), "[OPTIONS]"].join(" "),
    ...section(
      "Arguments",
      positionals.map(([key, argument]) => [toPlaceholder(key), describeInput(argument)]),
    ),
    ...groupOptions(command.options ?? {}).flatMap(([title, options]) =>
      section(title, toOptionRows(options)),
    ),
    ...section("Options of every command", toOptionRows(sharedOptions)),
    "",
    style.bold("Examples"),
    ...command.examples.map((example) => `  ${example}`),
  ];
}

function groupOptions(options: Record<string, Option>): [string, Record<string, Option>][] {
  const groups = new Map<string, Record<string, Option>>();
  for (const [key, option] of Object.entries(options)) {
    const { group = "Options" } = option;
    groups.set(group, { ...groups.get(group), [key]: option });
  }
  return [...groups];
}

function formatUsage([key, { optional, many }]: [string, Argument]): string {
  const name = toPlaceholder(key) + (many ? "…" : "");
  return optional ? `[${name}]` : name;
}

function toOptionRows(options: Record<string, Option>): string[][] {
  return Object.entries(options).map(([key, option]) => [
    [option.short ? `-${option.short},` : "   ", toFlag(key), option.value ?? []].flat().join(" "),
    describeInput(option),
  ]);
}

function describeInput({ help, choices }: Argument | Option): string {
  return choices ? `${help}: ${choices.join(", ")}` : help;
}

function section(title: string, rows: string[][]): string[] {
  if (rows.length === 0) return [];
  const lines = table(rows.map(([name = "", ...rest]) => [style.cyan(name), ...rest]));
  return ["", style.bold(title), ...lines.map((line) => `  ${line}`)];
}
