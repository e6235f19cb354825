import { existsSync, readFileSync, realpathSync, rmSync, statSync, writeFileSync } from "node:fs";
import path from "node:path";
import type { Workspace } from "@tasks/git";
import { describeInstall, detectProject, getInstallKey } from "@tasks/project";
import type { Command } from "@tasks/runtime";
import type { Failure } from "../job/job.js";
import type { PrepareStep } from "../options.js";
import { describeFailure } from "../runs/run-output.js";
import { type RunRequest, runCommand } from "../runs/run-step.js";
import type { CheckContext } from "./context.js";

interface Request extends Pick<RunRequest, "tasks" | "slot" | "signal"> {
  /** Gets the outputs of each install that went through the cache, by key. */
  installs?: Map<string, string[]>;
}

class PreparationFailed extends Error {
  constructor(readonly failure: Failure) {
    super(failure.cause);
  }
}

export function hasPreparation({ prepare, pool }: CheckContext): boolean {
  if (prepare === "lockfile") return pool !== undefined;
  return prepare.length > 0 || pool?.addsFiles === true;
}

/**
 * Sets up a workspace as a fresh clone of its files would be set up or, with none, runs the steps
 * in the shared folder. Throws if the workspace then leads into the user's checkout.
 */
export async function prepareCheckout(
  context: CheckContext,
  workspace: Workspace | undefined,
  request: Request,
): Promise<Failure | undefined> {
  try {
    if (workspace) await prepareWorkspace(context, workspace, request);
    else
      for (const { run } of listSteps(context))
        await runOrThrow(context, run, context.cwd, request);
    context.history.hasPrepared = true;
    return undefined;
  } catch (error) {
    if (error instanceof PreparationFailed) return error.failure;
    throw error;
  }
}

async function prepareWorkspace(
  context: CheckContext,
  workspace: Workspace,
  { installs = new Map(), ...request }: Request,
): Promise<void> {
  const steps = listSteps(context, workspace);
  if (steps.length > 0 || context.pool?.addsFiles || workspace.needsPreparation)
    await workspace.prepare(async () => {
      context.pool?.copyIncludedFiles(workspace);
      for (const step of steps) {
        const cached = await runStep(context, workspace, step, request);
        if (cached) installs.set(cached.key, cached.outputs);
      }
    });
  await context.links?.assertNone(workspace, getVariables(context, workspace, false), installs);
}

/** Lockfiles are looked for in each checkout, since a task may add the project's first one. */
export function listSteps(
  { prepare, history, emit }: CheckContext,
  workspace?: Workspace,
): PrepareStep[] {
  if (prepare !== "lockfile") return prepare;
  const installs = workspace ? detectProject(workspace.cwd, workspace.folder).frozenInstalls : [];
  for (const { lockfile, run } of installs.filter(({ run }) => !history.announced.has(run))) {
    history.announced.add(run);
    const message = `Workspaces are set up with "${run}", for ${lockfile}. To change that, give --prepare or --no-prepare.`;
    emit({ kind: "notice", message });
  }
  return installs;
}

/** Returns the key and the outputs of an install that went through the cache. */
async function runStep(
  context: CheckContext,
  workspace: Workspace,
  { run, inputs = [], outputs }: PrepareStep,
  request: Request,
): Promise<{ key: string; outputs: string[] } | undefined> {
  const runHere = (command: Command): Promise<void> =>
    runOrThrow(context, command, workspace.cwd, request);
  const root = realpathSync(workspace.folder);
  const place = {
    root,
    cwd: realpathSync(workspace.cwd),
    env: getVariables(context, workspace, true),
  };
  const install =
    typeof run === "string" && describeInstall(outputs ? { run, inputs, outputs } : run, place);
  if (!install) return runHere(run).then(() => undefined);

  const cached = {
    // What was installed with all the user's rights may lead to files that a sandbox hides.
    key: (await getInstallKey(install, place)) + (context.pool?.sandbox ? "s" : ""),
    outputs: install.outputs.map((file) => path.relative(root, file)),
  };
  const wasProvided = await workspace.install(context.installs, {
    ...cached,
    isDeclared: outputs !== undefined,
    signal: request.signal,
    run: () => withReplacements(install.replacements, () => runHere(install.run)),
  });
  for (const command of wasProvided ? install.after : [run]) await runHere(command);
  return wasProvided ? cached : undefined;
}

async function withReplacements(
  texts: Record<string, string>,
  use: () => Promise<void>,
): Promise<void> {
  const originals = Object.keys(texts).map(
    (file) => [file, readFileSync(file), statSync(file).mode] as const,
  );
  const write = (file: string, content: string | Buffer, mode: number): void => {
    // This runs outside the sandbox, so it follows no link that an install script has left.
    const folder = path.dirname(file);
    if (!existsSync(folder) || realpathSync(folder) !== folder) return;
    rmSync(file, { force: true });
    writeFileSync(file, content, { mode, flag: "wx" });
  };
  try {
    for (const [file, , mode] of originals) write(file, texts[file] as string, mode);
    await use();
  } finally {
    for (const original of originals) write(...original);
  }
}

async function runOrThrow(
  context: CheckContext,
  command: Command,
  cwd: string,
  request: Request,
): Promise<void> {
  const run = await runCommand(context, command, { ...request, cwd, step: "prepare" });
  if (run.status !== "completed")
    throw new PreparationFailed(await describeFailure(context, "prepare", run));
}

function getVariables(
  context: CheckContext,
  { cwd }: Workspace,
  isSetUp: boolean,
): NodeJS.ProcessEnv {
  return { ...process.env, ...context.getWorkspaceVariables?.(cwd, isSetUp) };
}
