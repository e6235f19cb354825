import { TaskError } from "@tasks/core";
import { commandGroups, commandTable } from "../command-table.js";
import { hasOutputFailed, print, printError, printProblem } from "../terminal/output.js";
import { errorStyle } from "../terminal/style.js";
import { readValues, type Token, tokenize } from "./arguments.js";
import { type Command, exitCodes, type Outcome } from "./command.js";
import { Context, type SharedValues } from "./context.js";
import { CommandError, UsageError } from "./errors.js";
import { findCommand, getHelp } from "./help.js";

declare const VERSION: string;

/** Runs one command line, prints its outcome and sets the exit code. */
export async function main(argv: string[]): Promise<void> {
  let tokens = tokenize(argv, {});
  const has = (...names: string[]): boolean =>
    tokens.some((token) => token.kind === "option" && names.includes(token.name));
  const first = tokens.find((token) => token.kind === "positional");
  const name = first?.value;
  try {
    const { load, needsUnix } = findCommand(commandGroups, name ?? "status");
    const command = (await load()).default;
    tokens = tokenize(first ? argv.toSpliced(first.index, 1) : argv, command);
    if (!first && has("version", "v", "V")) {
      report({ json: { version: VERSION }, text: () => VERSION }, has("json"));
    } else if (has("help", "h")) report(await getHelp(commandGroups, name), has("json"));
    else if (needsUnix && process.platform === "win32") {
      throw new CommandError(
        "unsupported_platform",
        `tasks ${name} does not work on Windows. Run it in WSL: https://learn.microsoft.com/windows/wsl/install`,
      );
    } else report(await run(command, tokens), has("json"));
  } catch (error) {
    reportFailure(error, has("json"), name);
  }
}

async function run(command: Command, tokens: Token[]): Promise<Outcome | undefined> {
  const { json, list, as, dir, databaseUrl, ...input } = readValues(tokens, command);
  const shared = { json, list, as, dir, databaseUrl } as SharedValues;
  // Setting the title hides the command line, and so the password, from the process list.
  if (databaseUrl) process.title = "tasks";
  const hasDoubleDash = tokens.some(({ kind }) => kind === "option-terminator");
  const context = new Context(shared, hasDoubleDash);
  try {
    await context.reviveRuns();
    return await command.run(input as never, context);
  } catch (error) {
    const canForce = error instanceof TaskError && error.details.canForce && command.options?.force;
    // A worker's agent is not told how to get past the worker's check.
    if (canForce && !context.settings.insideRun) error.message += " Or override with --force.";
    throw error;
  } finally {
    await context.close();
  }
}

function report(outcome: Outcome | undefined, asJson: boolean): void {
  if (!outcome) return;
  if (!asJson) print(outcome.text?.() ?? []);
  else if (outcome.json !== undefined) print(JSON.stringify(outcome.json));
  process.exitCode = outcome.exitCode ?? exitCodes.done;
}

function reportFailure(error: unknown, asJson: boolean, name = ""): void {
  const { code, message = String(error), stack } = Object(error) as NodeJS.ErrnoException;
  const isUsage = error instanceof UsageError;
  process.exitCode = isUsage ? exitCodes.wrongUsage : exitCodes.failed;
  if (process.env.TASKS_DEBUG && stack) printError(stack);
  if (asJson && !hasOutputFailed()) {
    print(JSON.stringify({ error: { code: typeof code === "string" ? code : "failed", message } }));
    return;
  }
  printProblem(errorStyle.red("error:"), message);
  const command = commandTable.has(name) ? `tasks ${name}` : "tasks";
  if (isUsage) printError(errorStyle.dim(`See: ${command} --help`));
}
