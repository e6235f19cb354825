import type { Context } from "./context.js";

/** Turns what was typed into a value, or throws a `UsageError` that mentions `name`. */
export type Parser<Value> = (text: string, name: string) => Value;

interface Input {
  help: string;
  parse?: Parser<unknown>;
  /** The only values allowed. They also serve suggestions and shell completion. */
  choices?: readonly string[];
  /** An option may be repeated; an argument takes all that is left. */
  many?: boolean;
  /** The shell completes it as a path. */
  path?: boolean;
}

export interface Argument extends Input {
  optional?: boolean;
}

export interface Option extends Input {
  /** The value's name in the help, such as `TEXT`. An option without one is a switch. */
  value?: string;
  short?: string;
  /** The heading that it is listed under in the help. */
  group?: string;
}

type One<Spec> = Spec extends { parse: Parser<infer Value> }
  ? Value
  : Spec extends { choices: readonly (infer Choice)[] }
    ? Choice
    : string;
type Given<Spec> = Spec extends { many: true } ? One<Spec>[] : One<Spec>;

type ArgumentValues<Specs> = {
  [Name in keyof Specs]: Specs[Name] extends { optional: true; many?: false; help: string }
    ? Given<Specs[Name]> | undefined
    : Given<Specs[Name]>;
};

export type OptionValues<Specs> = {
  [Name in keyof Specs]?: Specs[Name] extends { value: string } ? Given<Specs[Name]> : true;
};

export const exitCodes = {
  done: 0,
  failed: 1,
  wrongUsage: 2,
  nothingToClaim: 3,
  needsPerson: 4,
} as const;

/** A command's result. The framework prints `json` under `--json`, and otherwise `text`. */
export interface Outcome {
  json?: unknown;
  text?: () => string | string[];
  exitCode?: number;
}

export interface Command<Arguments = Record<string, Argument>, Options = Record<string, Option>> {
  /** Shown in the command's help, below its summary. */
  details?: string;
  /** In order. `taskId` shows as `TASK_ID`. */
  arguments?: Arguments;
  /** `activeForm` is typed as `--active-form`. */
  options?: Options;
  examples: readonly [string, ...string[]];
  /** Lists that it opens through `context` are closed when it settles. */
  run(
    input: ArgumentValues<Arguments> & OptionValues<Options>,
    context: Context,
  ): Promise<Outcome | undefined>;
}

/** Gives `run` the types of the arguments and options that the command declares. */
export function defineCommand<
  const Arguments extends Record<string, Argument> = Record<never, Argument>,
  const Options extends Record<string, Option> = Record<never, Option>,
>(command: Command<Arguments, Options>): Command {
  return command as Command;
}

/** The options that every command takes. */
export const sharedOptions = {
  json: { help: "Print one JSON value" },
  list: { value: "NAME", help: "The list (TASKS_LIST; default: this project's)" },
  as: { value: "NAME", help: "Who you are (TASKS_AGENT; default: your user name)" },
  dir: { value: "PATH", path: true, help: "The data folder (TASKS_DIR; default: ~/.tasks)" },
  databaseUrl: { value: "URL", help: "Use Postgres in place of files (TASKS_DATABASE_URL)" },
  help: { short: "h", help: "Explain the command" },
} as const satisfies Record<string, Option>;

export function listOptions(command: Pick<Command, "options">): [string, Option][] {
  return Object.entries({ ...command.options, ...sharedOptions });
}

export function toFlag(key: string): string {
  return `--${key.replace(/[A-Z]/g, "-$&").toLowerCase()}`;
}

export function toPlaceholder(key: string): string {
  return key.replace(/[A-Z]/g, "_$&").toUpperCase();
}
