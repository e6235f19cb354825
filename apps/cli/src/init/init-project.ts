import { existsSync } from "node:fs";
import { constants } from "node:os";
import path from "node:path";
import { findCheckoutRoot, prepareDataFolder, printable, singleLine } from "@tasks/core";
import {
  configFileName,
  mergeSettings,
  recordTrust,
  type Settings,
  saveConfig,
} from "@tasks/project";
import { inspectProject, type Trial, WorkError } from "@tasks/worker";
import { loadConfig, refuseInsideRun } from "../config/load-config.js";
import type { Outcome } from "../framework/command.js";
import type { Context } from "../framework/context.js";
import { CommandError } from "../framework/errors.js";
import { printError } from "../terminal/output.js";
import { ask, canAsk } from "../terminal/prompt.js";
import { style } from "../terminal/style.js";
import { resolveSettings } from "../work/options.js";
import { guessCommands, guessExecutor } from "./guess.js";
import { formatFailure, runTrial } from "./trial.js";

interface InitRequest {
  flags: Settings;
  yes?: boolean;
  trust?: boolean;
  /** Another command has started it, and goes on afterwards. */
  isOffered?: boolean;
}

/** Guesses what the flags and the file leave open, tries the commands, and saves the config as trusted. */
export async function initProject(
  { flags, yes, trust, isOffered }: InitRequest,
  context: Context,
): Promise<Outcome> {
  refuseInsideRun("tasks init", context);
  const mayAsk = !yes && !context.json && canAsk();
  const config = await loadConfig({ flags, trust }, context);
  const given = mergeSettings(config.settings, flags);
  const list = await context.openList();
  prepareDataFolder(list.settings.dir);
  const project = await inspectProject({ list });
  if (project.problem && given.check === undefined)
    throw new CommandError(
      "no_check",
      `In your last commit, ${singleLine(project.problem)}\nFix it, or name the test command with --check.`,
    );
  const guesses = { ...(await guessExecutor(given, mayAsk)), ...guessCommands(project, given) };
  let overrides = { ...guesses, ...flags };
  if (given.check === undefined && guesses.check === undefined)
    overrides = { ...overrides, ...(await askForCheck(project.tools, { mayAsk, yes }, context)) };

  const signal = context.interruption();
  const attempt = (): Promise<Trial | undefined> =>
    runTrial(resolveSettings(config.settings, overrides), { list, signal }, context);
  const trial = await attempt().catch(async (error: unknown) => {
    if (!(mayAsk && error instanceof WorkError && error.code === "sandbox_unavailable"))
      throw error;
    printError(printable(error.message));
    if (!(await confirm("Go without the sandbox?")))
      throw new CommandError("cancelled", "Nothing was saved.");
    overrides = { ...overrides, sandbox: false };
    return attempt();
  });
  const failure = trial?.failure;
  if (signal.aborted) {
    const exitCode = 128 + constants.signals[signal.reason as NodeJS.Signals];
    return { text: () => "Stopped. Nothing was saved.", exitCode };
  }
  // After a failed set-up, a guessed check has not been tried at all.
  if (failure && (guesses.check || (failure.kind === "prepare" && guesses.prepare)))
    await confirmFailedGuess(failure, mayAsk, context);

  const saved = saveConfig(config, overrides);
  recordTrust(saved, context.settings.dir);
  const isBelowTop = path.dirname(config.file) !== process.cwd();
  return {
    json: { config: saved.content },
    text: () => [
      `Saved ${singleLine(path.relative(".", config.file))}:`,
      printable(JSON.stringify(saved.content, null, 2)),
      ...(failure ? [style.yellow("No task can land until the command that failed passes.")] : []),
      ...(isBelowTop ? ["Its commands are for this folder, so start the worker here."] : []),
      ...(isOffered
        ? []
        : [`Next:  ${style.cyan('tasks plan "GOAL"')}, then ${style.cyan("tasks work")}`]),
    ],
  };
}

/** On a terminal, offers `tasks init` to a command that has no agent and no config. */
export async function offerInit(flags: Settings, context: Context): Promise<void> {
  if ((flags.agent ?? flags.acp ?? flags.run) !== undefined) return;
  if (context.json || context.settings.insideRun || !canAsk()) return;
  if (existsSync(path.join(findCheckoutRoot("."), configFileName))) return;
  const answer = await ask("This project is not set up. Run tasks init now? [Y/n] ");
  if (answer === undefined || !/^(?:y|yes|)$/i.test(answer)) return;
  // This command's flags are for this run, and `init` would save them.
  const { text, exitCode } = await initProject({ flags: {}, isOffered: true }, context);
  if (exitCode) throw new CommandError("cancelled", "Nothing was saved.");
  printError(text?.() ?? []);
}

async function askForCheck(
  tools: string[],
  { mayAsk, yes }: { mayAsk: boolean; yes?: boolean },
  context: Context,
): Promise<Settings> {
  const problem =
    tools.length > 0
      ? `No test command was found for this ${tools.join(" and ")} project.`
      : "The project was not recognised: its last commit has no package.json, pyproject.toml, requirements.txt, Cargo.toml, go.mod, or Makefile with a test target.";
  if (!mayAsk && !yes)
    throw new CommandError(
      "no_check",
      `${problem} Name its test command with --check, or add --yes to go without one.`,
    );
  if (!context.json)
    printError(mayAsk ? problem : `${problem} Work will be unchecked until you add --check.`);
  const check = mayAsk ? await ask("Its test command, or nothing to leave work unchecked: ") : "";
  if (check === undefined) throw new CommandError("cancelled", "Nothing was saved.");
  return check ? { check } : {};
}

async function confirmFailedGuess(
  failure: NonNullable<Trial["failure"]>,
  mayAsk: boolean,
  context: Context,
): Promise<void> {
  if (mayAsk && (await confirm("Save it anyway?"))) return;
  const advice = `Nothing was saved. Fix the cause, or name the command: tasks init --${failure.kind} COMMAND`;
  const shown = context.json ? formatFailure(failure, context) : [];
  throw new CommandError("guess_failed", [...shown, advice].join("\n"));
}

async function confirm(question: string): Promise<boolean> {
  return /^y(?:es)?$/i.test((await ask(`${question} [y/N] `)) ?? "");
}
