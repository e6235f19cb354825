import { parseArgs } from "node:util";
import {
  type Argument,
  type Command,
  flagOf,
  type Option,
  optionsOf,
  placeholderOf,
} from "./command.js";
import { quoted, suggestion, UsageError } from "./errors.js";
import { choose } from "./values.js";

export type Token = NonNullable<ReturnType<typeof parseArgs>["tokens"]>[number];
type OptionToken = Extract<Token, { kind: "option" }>;
type Values = Record<string, unknown>;

// No option looks like "- item", "--force is ignored" or "-5", so these need no `--` before them.
const prose = /^(-\s|--[^=\s]*\s|---|-\d)/;
// No argument can hold a NUL, so one in front hides a dash from parseArgs.
const hidden = (word: string): string => (prose.test(word) ? `\0${word}` : word);
const revealed = (word: string): string => word.replace(/^\0/, "");

/** Splits the words into options and arguments. It refuses nothing. */
export function tokenize(words: string[], command: Pick<Command, "options">): Token[] {
  const options = optionsOf(command).map(([key, { value, short }]) => [
    flagOf(key).slice(2),
    { type: value ? "string" : "boolean", ...(short && { short }) },
  ]);
  return parseArgs({
    args: words.map(hidden),
    options: Object.fromEntries(options),
    strict: false,
    tokens: true,
  }).tokens;
}

/** The checked value of each option and argument, by its key. */
export function readValues(tokens: Token[], command: Command): Values {
  const options = new Map(optionsOf(command).map((entry) => [flagOf(entry[0]), entry]));
  const values: Values = {};
  for (const token of tokens) {
    if (token.kind !== "option") continue;
    const [key, option] = options.get(`--${token.name}`) ?? refuseOption(token, options.keys());
    const value = readOption(token, option, (word) => options.has(word));
    values[key] = option.many ? [...((values[key] as unknown[]) ?? []), value] : value;
  }
  const words = tokens.flatMap((token) => (token.kind === "positional" ? token.value : []));
  return { ...values, ...readArguments(words.map(revealed), command.arguments ?? {}) };
}

function refuseOption({ rawName }: OptionToken, flags: Iterable<string>): never {
  const hint = suggestion(rawName, flags) || " Text that starts with a dash goes after --.";
  throw new UsageError(`There is no option ${quoted(rawName)}.${hint}`);
}

function readOption(
  token: OptionToken,
  option: Option,
  isFlag: (word: string) => boolean,
): unknown {
  const { rawName, value, inlineValue } = token;
  if (!option.value) {
    if (value !== undefined) throw new UsageError(`${rawName} takes no value.`);
    return true;
  }
  if (value === undefined || (!inlineValue && isFlag(value))) {
    throw new UsageError(`${rawName} needs a value: ${rawName} ${option.value}`);
  }
  return convert(revealed(value), option, rawName);
}

function readArguments(words: string[], specs: Record<string, Argument>): Values {
  const values: Values = {};
  for (const [key, argument] of Object.entries(specs)) {
    const name = placeholderOf(key);
    const taken = words.splice(0, argument.many ? words.length : 1);
    if (taken.length === 0 && !argument.optional) {
      throw new UsageError(`${name} is missing. ${argument.help}.`);
    }
    const converted = taken.map((word) => convert(word, argument, name));
    values[key] = argument.many ? converted : converted[0];
  }
  if (words[0] === undefined) return values;
  throw new UsageError(`Did not expect ${quoted(words[0])}. Put text with spaces in quotes.`);
}

function convert(text: string, { parse, choices }: Argument | Option, name: string): unknown {
  if (parse) return parse(text, name);
  return choices ? choose(choices, text, name) : text;
}
