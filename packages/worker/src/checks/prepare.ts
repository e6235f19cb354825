import type { Workspace } from "@tasks/git";
import type { Locks } from "@tasks/process/locks";
import type { Command } from "@tasks/runtime";
import type { Failure } from "../job/job.js";
import { describeFailure } from "../runs/run-output.js";
import { type RunContext, type RunRequest, runCommand } from "../runs/run-step.js";

/** What preparing and checking need. It takes no worker. */
export interface CheckContext extends RunContext {
  /** Where runs work when there are no workspaces. */
  cwd: string;
  prepare?: Command;
  locks: Locks;
}

type Request = Pick<RunRequest, "tasks" | "slot" | "signal">;

class PreparationFailed extends Error {
  constructor(readonly failure: Failure) {
    super(failure.cause);
  }
}

export function hasPreparation({ prepare, pool }: CheckContext): boolean {
  return prepare !== undefined || pool?.hasIncludedFiles === true;
}

/** Sets up a workspace that was just reset or, with none, the shared folder. */
export async function prepareCheckout(
  context: CheckContext,
  workspace: Workspace | undefined,
  request: Request,
): Promise<Failure | undefined> {
  if (!hasPreparation(context)) return undefined;
  if (!workspace) return runPreparation(context, context.cwd, request);
  const { checkpoint, hasPreparedFiles } = workspace;
  try {
    await workspace.prepare(async () => {
      context.pool?.copyIncludedFiles(workspace);
      const failure = await runPreparation(context, workspace.cwd, request);
      if (failure) throw new PreparationFailed(failure);
    });
    return undefined;
  } catch (error) {
    if (!(error instanceof PreparationFailed)) throw error;
    if (!hasPreparedFiles || !checkpoint || error.failure.isFinal) return error.failure;
    // A command such as `mkdir build` fails on its own leftovers, so it gets an empty folder.
    await workspace.reset(checkpoint.branch, checkpoint.head, checkpoint.base);
    return prepareCheckout(context, workspace, request);
  }
}

async function runPreparation(
  context: CheckContext,
  cwd: string,
  request: Request,
): Promise<Failure | undefined> {
  if (!context.prepare) return undefined;
  const run = await runCommand(context, context.prepare, { ...request, cwd, step: "prepare" });
  return run.status === "completed" ? undefined : describeFailure(context, "prepare", run);
}
