import { parseArgs } from "node:util";
import {
  type Argument,
  type Command,
  listOptions,
  type Option,
  toFlag,
  toPlaceholder,
} from "./command.js";
import { quoted, suggestion, UsageError } from "./errors.js";
import { choose } from "./values.js";

export type Token = NonNullable<ReturnType<typeof parseArgs>["tokens"]>[number];
type OptionToken = Extract<Token, { kind: "option" }>;
type Values = Record<string, unknown>;

// No option looks like "- item", "--force is ignored" or "-5", so these need no `--` before them.
const textWithDash = /^(-\s|--[^=\s]*\s|---|-\d)/;
// A leading NUL, which no real argument can contain, stops parseArgs from seeing an option.
const escapeText = (word: string): string => (textWithDash.test(word) ? `\0${word}` : word);
const unescapeText = (word: string): string => word.replace(/^\0/, "");

/** Splits argv into options and arguments, without validating them. */
export function tokenize(argv: string[], command: Pick<Command, "options">): Token[] {
  const options = listOptions(command).map(([key, { value, short }]) => [
    toFlag(key).slice(2),
    { type: value ? "string" : "boolean", ...(short && { short }) },
  ]);
  return parseArgs({
    args: argv.map(escapeText),
    options: Object.fromEntries(options),
    strict: false,
    tokens: true,
  }).tokens;
}

/** The validated value of each option and argument, by its key. */
export function readValues(tokens: Token[], command: Command): Values {
  const options = new Map(listOptions(command).map((entry) => [toFlag(entry[0]), entry]));
  const values: Values = {};
  for (const token of tokens) {
    if (token.kind !== "option") continue;
    const [key, option] =
      options.get(`--${token.name}`) ?? throwUnknownOption(token, options.keys());
    const value = readOption(token, option, (word) => options.has(word));
    values[key] = option.many ? [...((values[key] as unknown[]) ?? []), value] : value;
  }
  const argv = tokens.flatMap((token) => (token.kind === "positional" ? token.value : []));
  return { ...values, ...readArguments(argv.map(unescapeText), command.arguments ?? {}) };
}

function throwUnknownOption({ rawName }: OptionToken, flags: Iterable<string>): never {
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
  return convert(unescapeText(value), option, rawName);
}

function readArguments(argv: string[], specs: Record<string, Argument>): Values {
  const values: Values = {};
  for (const [key, argument] of Object.entries(specs)) {
    const name = toPlaceholder(key);
    const taken = argv.splice(0, argument.many ? argv.length : 1);
    if (taken.length === 0 && !argument.optional) {
      throw new UsageError(`${name} is missing. ${argument.help}.`);
    }
    const converted = taken.map((word) => convert(word, argument, name));
    values[key] = argument.many ? converted : converted[0];
  }
  if (argv[0] === undefined) return values;
  throw new UsageError(`Did not expect ${quoted(argv[0])}. Put text with spaces in quotes.`);
}

function convert(text: string, { parse, choices }: Argument | Option, name: string): unknown {
  if (parse) return parse(text, name);
  return choices ? choose(choices, text, name) : text;
}
