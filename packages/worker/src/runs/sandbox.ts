import path from "node:path";
import {
  type Agent,
  getAgentCommand,
  getAgentKey,
  getSandboxNeeds,
  listAgentCredentials,
  type SandboxNeeds,
} from "@tasks/agents";
import { HookCommands, serveTaskList, type TaskId, type TaskList } from "@tasks/core";
import { getGitSandboxOptions, type Repository, type WorkspacePool } from "@tasks/git";
import { formatCommand } from "@tasks/process/child";
import type { AgentSpec, Command, ShellSpec } from "@tasks/runtime";
import {
  createSandbox,
  type Openings,
  type Sandbox,
  SandboxError,
  type Wrapper,
} from "@tasks/sandbox";
import { WorkError } from "../errors.js";
import type { WorkEvent } from "../events.js";
import { type Executor, isAgent, isCommand } from "../executor.js";
import { getLaunchersFolder } from "./workspace-variables.js";

/** How one run is confined. */
export interface Confined {
  /** It also leads the run to the list's socket. */
  wrap: Wrapper;
  listVariables: Record<string, string>;
}

export interface SandboxRequest {
  list: TaskList;
  repository: Repository;
  runsFolder: string;
  openings: Openings;
  /** What will run inside, so that its programs can be opened. */
  executors: Executor[];
  commands: (Command | undefined)[];
}

/** Throws `sandbox_unavailable`, with the fix for this system, unless the sandbox is proved to hold. */
export async function openSandbox(request: SandboxRequest): Promise<Sandbox> {
  const { list, repository, runsFolder, openings, executors, commands } = request;
  const { dir, folder, databaseUrl } = list.settings;
  const git = await getGitSandboxOptions(repository);
  const agents = listAgentCredentials();
  const fromRoot = (files: readonly string[] = []): string[] =>
    files.map((file) => (/^~(?:\/|$)/.test(file) ? file : path.resolve(repository.root, file)));
  const hooks = new HookCommands(folder).list().map((hook) => hook.command);
  const ownCommands = [...executors.flatMap(listCommands), ...commands, ...hooks];
  const sandbox = await createSandbox({
    folder: getSandboxFolder(runsFolder),
    read: [...git.read, getLaunchersFolder(runsFolder), ...fromRoot(openings.read)],
    write: fromRoot(openings.write),
    env: openings.env,
    hide: [dir, folder, runsFolder, ...git.hide, ...agents.paths],
    hideEnv: [
      "TASKS_DATABASE_URL",
      "TASKS_*TOKEN",
      ...(databaseUrl ? ["PGPASSWORD"] : []),
      ...git.hideEnv,
      ...agents.variables,
    ],
    secrets: databaseUrl ? [databaseUrl] : [],
    commands: [
      ...git.commands,
      ...ownCommands.flatMap((command) => (command ? formatCommand(command) : [])),
    ],
    homeFiles: git.homeFiles,
  }).catch((error: unknown) => {
    if (!(error instanceof SandboxError)) throw error;
    const otherwise = "Or add --no-sandbox, which gives the tasks all your own rights.";
    throw new WorkError("sandbox_unavailable", `${error.message}\n${otherwise}`);
  });
  sandbox.restoreSettingLinks();
  for (const executor of executors) if (isAgent(executor)) getNeeds(sandbox, executor.agent);
  return sandbox;
}

export function getSandboxFolder(runsFolder: string): string {
  return path.join(runsFolder, "sandbox");
}

const knownNeeds = new WeakMap<Sandbox, Map<string, SandboxNeeds>>();

/** Read once, so that settings which a running agent has replaced open nothing. */
function getNeeds(sandbox: Sandbox, agent: Agent): SandboxNeeds {
  const known = knownNeeds.get(sandbox) ?? new Map<string, SandboxNeeds>();
  const needs = known.get(getAgentKey(agent)) ?? getSandboxNeeds(agent);
  knownNeeds.set(sandbox, known.set(getAgentKey(agent), needs));
  return needs;
}

function listCommands(executor: Executor): (Command | undefined)[] {
  if (isCommand(executor)) return [executor.command];
  if (!isAgent(executor)) return [];
  const { agent, mcpServer } = executor;
  const server = mcpServer && [mcpServer.command, ...(mcpServer.args ?? [])];
  const args = "args" in agent ? agent.args : undefined;
  return [getAgentCommand(agent), args, server];
}

interface ConfinedContext {
  list: TaskList;
  pool?: WorkspacePool;
  emit(event: WorkEvent): void;
}

interface ConfinedRequest {
  cwd: string;
  tasks: { list: TaskList; task: { id: TaskId } }[];
  agent?: Agent;
  killOnExit?: boolean;
}

const maxStarts = 5;

/**
 * If the workspaces have a sandbox, this keeps a private temporary folder and the list's socket for
 * as long as `run` takes. If the sandbox fails to start, `run` is called again.
 */
export async function runConfined<Value>(
  context: ConfinedContext,
  request: ConfinedRequest,
  run: (confined?: Confined) => Promise<Value>,
  startsLeft: number = maxStarts,
): Promise<Value> {
  const { cwd, tasks, agent, killOnExit } = request;
  const { pool, emit } = context;
  if (!pool?.sandbox) return run();
  const { list } = tasks[0] ?? context;
  const taskIds = tasks.map(({ task }) => task.id);
  // An agent has a home of its own, so that nothing that it sets there can decide a check.
  const session = pool.sandbox.open({
    workspace: pool.getTopFolder(cwd),
    killOnExit,
    ...(agent && { home: "agent", ...getNeeds(pool.sandbox, agent) }),
  });
  try {
    const { variables, close } = await serveTaskList(list, {
      folder: session.temporaryFolder,
      taskIds,
    });
    const wrap: Wrapper = (launch) =>
      session.wrap({ ...launch, env: { ...launch.env, ...variables } });
    const value = await run({ wrap, listVariables: variables }).finally(close);
    if (startsLeft === 1 || !session.hasFailedToStart()) return value;
  } finally {
    for (const file of await session.close())
      emit({
        kind: "notice",
        message: `The link ${file} was replaced during a run, and is put back.`,
      });
  }
  return runConfined(context, request, run, startsLeft - 1);
}

export function confineSpec<Spec extends ShellSpec | AgentSpec>(
  spec: Spec,
  { wrap, listVariables }: Confined,
): Spec {
  if (spec.type !== "local_agent") return { ...spec, wrap };
  const tasks = spec.mcpServers?.tasks;
  return {
    ...spec,
    wrap,
    confined: true,
    mcpServers: tasks && { tasks: { ...tasks, env: listVariables } },
  };
}
