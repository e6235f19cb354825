import { printable, singleLine, type TaskList } from "@tasks/core";
import { getStepCommand, type Settings } from "@tasks/project";
import { commandText, createRuntime } from "@tasks/runtime";
import { type Trial, tryProject } from "@tasks/worker";
import type { Context } from "../framework/context.js";
import { printError } from "../terminal/output.js";
import { errorStyle } from "../terminal/style.js";
import { formatElapsed } from "../work/event-lines.js";
import { toUsageError, toWorkOptions } from "../work/options.js";
import { getOutputExcerpt } from "../work/output-excerpt.js";

const outputLines = 30;

/** Runs the set-up and the check once, and shows what happened on stderr. Undefined if it was interrupted. */
export async function runTrial(
  settings: Settings,
  { list, signal }: { list: TaskList; signal: AbortSignal },
  context: Context,
): Promise<Trial | undefined> {
  const runtime = createRuntime({ dir: list.settings.runsFolder });
  context.atEnd(() => runtime.close());
  const options = { ...toWorkOptions(settings), list, runtime, signal };
  const show = (lines: string[]): void => void (context.json || printError(lines));
  const started = new Set<string>();
  runtime.subscribe(({ run }) => {
    if (run.type !== "local_bash" || started.has(run.id)) return;
    started.add(run.id);
    show([errorStyle.dim(`  $ ${singleLine(run.command)}`)]);
  });
  show(["Trying the commands in a clean workspace, at your last commit."]);
  const trial = await tryProject(options).catch((error: unknown) => {
    if (!signal.aborted) throw toUsageError(error);
  });
  if (!trial || signal.aborted) return undefined;

  const { failure, setupMs, checkMs } = trial;
  const line = (kind: string, name: string, commands: string[], time: number): string[] => {
    const mark = failure?.kind === kind ? errorStyle.red("✗") : errorStyle.green("✓");
    const text = singleLine(commands.join(", then "));
    return commands.length > 0
      ? [`${mark} ${name}: ${text} ${errorStyle.dim(formatElapsed(time))}`]
      : [];
  };
  const checks = settings.check && failure?.kind !== "prepare" ? [settings.check] : [];
  show([
    ...line("prepare", "Set-up", settings.prepare?.map(getStepCommand) ?? [], setupMs),
    ...line("check", "Check", checks, checkMs),
    ...(failure ? formatFailure(failure, context) : []),
  ]);
  return trial;
}

export function formatFailure(
  { kind, cause, output, run, isMissingCommand }: NonNullable<Trial["failure"]>,
  { listOptions }: Context,
): string[] {
  const tail = getOutputExcerpt({ kind, output: output && printable(output) }, outputLines);
  return [
    `${singleLine(cause)}.`,
    ...tail.map((each) => `  │ ${each}`),
    ...(output && run
      ? [`  All of it: ${singleLine(commandText(["tasks", "output", run, ...listOptions]))}`]
      : []),
    ...(isMissingCommand ? ["Install the missing program, or have --prepare install it."] : []),
  ];
}
