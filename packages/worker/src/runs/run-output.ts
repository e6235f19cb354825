import { clip } from "@tasks/core";
import { plainText, type Runtime, type TaskState } from "@tasks/runtime";
import type { Failure } from "../job/job.js";
import type { RunContext } from "./run-step.js";

/** In any script this many characters fit into a task, even one that is at its size limit. */
export const maxResultCharacters = 16_000;
const tailBytes = 4000;
const headBytes = 1000;
const searchBytes = 1_000_000;
const excerptCharacters = 2000;
/** How test runners and compilers mark a failure. A plain "error" is in many a passing test's name. */
const failureMark = /\b(FAIL|FAILED|ERROR|not ok|panicked at)\b|\berror( TS\d+|\[E\d+\])?:|[✗✘]/;
/** A run that fails sooner than this has hardly looked at its task. */
const immediateFailureMs = 10_000;

/** Describes a run that did not complete. */
export async function describeFailure(
  context: RunContext,
  kind: "prepare" | "check" | "execute",
  run: TaskState,
): Promise<Failure> {
  const wasStopped = run.status === "killed";
  const neverBegan = run.type === "local_bash" && run.exitCode === 127;
  const wasImmediate = (run.endTime ?? 0) - run.startTime < immediateFailureMs;
  const command = run.type === "local_bash" ? clip(run.command, 200) : "";
  const prefixes = {
    prepare: `The preparation "${command}" failed. `,
    check: "The check failed. ",
    execute: "",
  };
  // An installer may give the cause first, and pages of usage after it.
  const head = await (kind === "prepare" ? readHead : readFirstFailure)(context.runtime, run);
  return {
    kind,
    run: run.id,
    cause: fitToStore(
      context,
      wasStopped
        ? "Its run was stopped"
        : prefixes[kind] + run.error + describeConfinement(context),
    ),
    output: fitToStore(context, head + (await readTail(context.runtime, run))),
    isFinal: wasStopped || undefined,
    isMissingCommand: neverBegan || undefined,
    maybeSystemic: !run.endReason && (neverBegan || wasImmediate),
  };
}

/** The end of a failure's cause, since the sandbox may be why a step failed. */
export function describeConfinement({ pool }: RunContext): string {
  return pool?.sandbox ? " (in the sandbox)" : "";
}

/** Results and notes go into later prompts, and a database's address holds its password. */
export function fitToStore({ list }: RunContext, text: string): string {
  const { databaseUrl } = list.settings;
  return clip(databaseUrl ? text.replaceAll(databaseUrl, "[database]") : text, maxResultCharacters);
}

/** The end of a finished run's output, as plain text that starts on a whole line. */
export async function readTail(runtime: Runtime, run: TaskState, source = ""): Promise<string> {
  if (run.outputOffset === 0) return "";
  const { output, offset } = await runtime.read(run.id, { maxBytes: tailBytes });
  const text = plainText(output).trim();
  if (offset === 0) return text;
  const wholeLines = text.slice(text.indexOf("\n") + 1);
  return `[The end of ${run.outputOffset} bytes of output${source}]\n${wholeLines}`;
}

/** The start of the output that `readTail` leaves out. */
async function readHead(runtime: Runtime, run: TaskState): Promise<string> {
  const maxBytes = Math.min(headBytes, run.outputOffset - tailBytes);
  if (maxBytes <= 0) return "";
  const { output } = await runtime.read(run.id, { offset: 0, maxBytes });
  const text = plainText(output);
  return text.slice(0, text.lastIndexOf("\n") + 1);
}

/** The first failure that `readTail` leaves out, as when a runner goes on to list the tests that pass. */
async function readFirstFailure(runtime: Runtime, run: TaskState): Promise<string> {
  const maxBytes = Math.min(searchBytes, run.outputOffset - tailBytes);
  if (run.type !== "local_bash" || maxBytes <= 0) return "";
  // The failure's details may reach into the tail.
  const { output } = await runtime.read(run.id, { offset: 0, maxBytes: maxBytes + tailBytes });
  const text = plainText(output);
  const found = text.search(failureMark);
  if (found < 0) return "";
  const tail = await readTail(runtime, run);
  const start = text.lastIndexOf("\n", found) + 1;
  const excerpt = text.slice(start, start + excerptCharacters);
  const wholeLines = excerpt.slice(0, excerpt.lastIndexOf("\n") + 1);
  return tail.includes(wholeLines.trim()) ? "" : `[An earlier part of the output]\n${wholeLines}`;
}
