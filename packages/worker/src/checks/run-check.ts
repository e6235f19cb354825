import path from "node:path";
import type { Workspace } from "@tasks/git";
import type { Command } from "@tasks/runtime";
import { hasCode } from "../errors.js";
import type { Failure } from "../job/job.js";
import { describeConfinement, describeFailure } from "../runs/run-output.js";
import { type RunTask, runCommand } from "../runs/run-step.js";
import { runConfined } from "../runs/sandbox.js";
import { takeSlotNumber } from "../runs/slot-number.js";
import type { CheckContext } from "./context.js";
import { prepareCheckout } from "./prepare.js";

export interface CheckRequest {
  /** A command, or the tasks' `TaskCompleted` hooks with the result that they are to see. With neither, it only prepares. */
  check?: Command | { hooksFor: RunTask; result?: string };
  /** Absent for the files of the shared folder, as they are. */
  commit?: string;
  tasks: RunTask[];
  signal: AbortSignal;
  /** `baseline` and `guard` check something other than what would land. */
  step?: "check" | "baseline" | "guard";
  /** Default: a free number. */
  slot?: number;
}

/** Judges a commit on its files plus what the preparation adds, and nothing else. Returns the failure, if any. */
export async function runCheck(
  context: CheckContext,
  request: CheckRequest,
): Promise<Failure | undefined> {
  const { check, commit, tasks, signal, step = "check" } = request;
  const endSetUp = commit ? context.timeSetUp?.(tasks.length) : undefined;
  const copy = commit ? await context.pool?.lendCopy(commit) : undefined;
  const own = request.slot === undefined ? takeSlotNumber(context.slotLocks) : undefined;
  const slot = request.slot ?? own?.number ?? 0;
  const installs = new Map<string, string[]>();
  try {
    const setUp = { tasks, slot, signal, installs };
    const unprepared =
      copy && (await prepareCheckout(context, copy.workspace, setUp).finally(endSetUp));
    if (unprepared || !check) return withRelativePaths(unprepared, copy?.workspace);
    const cwd = copy?.workspace.cwd ?? context.cwd;
    if (typeof check === "object" && "hooksFor" in check)
      return withRelativePaths(
        await runHooks(context, check.hooksFor, cwd, check.result),
        copy?.workspace,
      );
    const run = await runCommand(context, check, { tasks, step, cwd, slot, signal });
    for (const key of installs.keys()) {
      if (run.status === "completed") context.installs.confirm(key);
      // No task's work is the cause, so the install may be.
      else if (run.status === "failed" && (step === "baseline" || tasks.length === 0))
        await context.installs.doubt(key);
    }
    if (run.status === "completed") return undefined;
    return withRelativePaths(await describeFailure(context, "check", run), copy?.workspace);
  } finally {
    own?.release();
    copy?.release();
  }
}

/** The agent that repairs the work is in another folder, and must not follow a path into this one. */
function withRelativePaths(failure?: Failure, workspace?: Workspace): Failure | undefined {
  if (!failure || !workspace) return failure;
  const { cwd, folder } = workspace;
  const shorten = (text: string): string =>
    [cwd, folder].reduce((rest, from) => {
      const to = path.relative(cwd, from) || ".";
      return rest.replaceAll(`file://${from}`, to).replaceAll(from, to);
    }, text);
  return {
    ...failure,
    cause: shorten(failure.cause),
    output: failure.output && shorten(failure.output),
  };
}

async function runHooks(
  context: CheckContext,
  owner: RunTask,
  cwd: string,
  result?: string,
): Promise<Failure | undefined> {
  const variables = context.getWorkspaceVariables?.(cwd, false);
  try {
    await runConfined(context, { cwd, tasks: [owner], killOnExit: true }, (confined) =>
      owner.list.runCompletionHooks(owner.task.id, {
        cwd,
        result,
        wrap:
          variables &&
          ((launch) => {
            const changed = { ...launch, env: { ...launch.env, ...variables } };
            return confined?.wrap(changed) ?? changed;
          }),
      }),
    );
    return undefined;
  } catch (error) {
    if (!hasCode(error, "hook_blocked")) throw error;
    return { kind: "hook", cause: error.message + describeConfinement(context) };
  }
}
