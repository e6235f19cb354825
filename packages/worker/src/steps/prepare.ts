import type { Workspace } from "@tasks/git";
import type { StepContext } from "../context.js";
import { describeFailure, type RunRequest, runCommand } from "../executors/runs.js";
import type { JobEvent } from "../job/events.js";
import type { Failure } from "../job/job.js";

export async function prepare(context: StepContext): Promise<JobEvent> {
  const { worker, claim, lease, slot } = context;
  if (worker.isolation && !lease) return { kind: "workspace_lost" };
  const request = { contexts: [context] as [StepContext], slot, signal: claim.signal };
  const failure = await (lease
    ? prepareWorkspace(lease.workspace, request)
    : runPreparation({ ...request, cwd: worker.options.cwd }));
  claim.signal.throwIfAborted();
  return failure ? { kind: "failed", failure } : { kind: "prepared" };
}

class PreparationFailed extends Error {
  constructor(readonly failure: Failure) {
    super(failure.cause);
  }
}

/** Copies the user's included files into a workspace that was just reset, and runs the preparation. */
export async function prepareWorkspace(
  workspace: Workspace,
  request: Omit<RunRequest, "step" | "cwd">,
): Promise<Failure | undefined> {
  const pool = request.contexts[0].worker.isolation?.pool;
  const { checkpoint, hasPreparedFiles } = workspace;
  try {
    await workspace.prepare(async () => {
      pool?.copyIncludedFiles(workspace);
      const failure = await runPreparation({ ...request, cwd: workspace.cwd });
      if (failure) throw new PreparationFailed(failure);
    });
    return undefined;
  } catch (error) {
    if (!(error instanceof PreparationFailed)) throw error;
    if (!hasPreparedFiles || !checkpoint || error.failure.isFinal) return error.failure;
    // A command such as `mkdir build` fails on its own leftovers, so it gets an empty folder.
    await workspace.reset(checkpoint.branch, checkpoint.head, checkpoint.base);
    return prepareWorkspace(workspace, request);
  }
}

async function runPreparation(request: Omit<RunRequest, "step">): Promise<Failure | undefined> {
  const [context] = request.contexts;
  const { prepare } = context.worker.options;
  if (!prepare) return undefined;
  const run = await runCommand(prepare, { ...request, step: "prepare" });
  return run.status === "completed" ? undefined : describeFailure(context, "prepare", run);
}
