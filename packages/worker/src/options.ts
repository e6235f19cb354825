import path from "node:path";
import { describeAgent, getAgentCommand, getAgentTraits } from "@tasks/agents";
import type { TaskList, TaskRef } from "@tasks/core";
import type { Command, Runtime } from "@tasks/runtime";
import type { Openings } from "@tasks/sandbox";
import { type Clock, systemClock } from "./clock.js";
import { WorkError } from "./errors.js";
import type { WorkEvent } from "./events.js";
import {
  type AgentExecutor,
  assertCanStart,
  type Executor,
  isAgent,
  isReadOnly,
  requireCommand,
} from "./executor.js";

/** How a task is done and checked. */
export interface Profile {
  executor: Executor;
  /** A task is completed only if this passes. With workspaces it runs on the merged result. */
  check?: Command;
}

/** One step of a set-up. With `outputs`, it runs once for each content of its `inputs`. */
export interface PrepareStep {
  run: Command;
  /** Files, folders or glob patterns, relative to where it runs. */
  inputs?: string[];
  outputs?: string[];
}

export interface WorkOptions extends Profile {
  list: TaskList;
  /** Hosts the runs. Workers on one list and machine must use the same folder. */
  runtime: Runtime;
  /** How many tasks are executed at once. Default 1. */
  concurrency?: number;
  /**
   * Sets up a folder, as `npm ci` does, for a task and for a check. `[]` is no set-up. Default, with
   * an agent or a check: the frozen install of the lockfile that a workspace has.
   */
  prepare?: Command | PrepareStep[];
  /** Build folders, such as Cargo's `target`, that one check leaves for the next. */
  cacheDirs?: string[];
  /** The size limit of the install cache. Default 10 GB. */
  installCacheBytes?: number;
  /** How many more tries a failed task gets. Default 1. */
  retries?: number;
  /** The limit for each run: the executor's, the check's and the preparation's. */
  timeoutMs?: number;
  /** An agent, a preparation or a check that is silent for this long is stopped. Default 20 minutes. */
  idleTimeoutMs?: number;
  /** Take only tasks with this label. */
  label?: string;
  /** Take only this plan's tasks, also if it was made in another repository. */
  plan?: TaskRef;
  /** By label: what differs for the tasks that have that label. */
  profiles?: Record<string, Partial<Profile>>;
  /** Tasks whose holds are cleared first, so that they are tried again. */
  unhold?: TaskRef[];

  /** A workspace for each task. Default: for agents in a repository. */
  worktree?: boolean;
  /** The integration branch, which implies `worktree`. Default: a task's plan's, or else `tasks/<list>`. */
  branch?: string;
  /** The git remote that holds the integration branch, which implies `worktree`. */
  remote?: string;
  /**
   * Confine every step, with these further openings. It implies `worktree`. Default: on for an agent
   * program with workspaces, unless `TASKS_SANDBOX` is `off`.
   */
  sandbox?: boolean | Openings;
  /** Start a task even if its blockers' commits cannot be found. */
  ignoreMissingCommits?: boolean;
  /** How many checks run at once. Default: `concurrency`. */
  checkJobs?: number;
  /** How many waiting tasks one run of the check may cover. Default 1. */
  batch?: number;

  /** Caps for this worker. At a cap on spending it ends the turns that are running, and keeps all work. */
  budgetUsd?: number;
  maxTokens?: number;
  maxTasks?: number;

  /** Checked work waits for a person's approval. It implies `worktree`. */
  review?: boolean;
  /** An agent that reads each task's diff and may object. It implies `worktree`. */
  reviewer?: AgentExecutor;
  /** Who decides when an agent's work fails the tests as they were. Default `review`: an agent. */
  testChanges?: "review" | "ask" | "report";
  /** Patterns of more files that judge the work, from the top of the repository. */
  protect?: string[];
  /** Patterns of files that may hold secrets, such as test fixtures. */
  allowSecrets?: string[];
  /** Open each plan's pull request on GitHub, and act on what happens there. It implies `worktree`. */
  pr?: boolean;
  /** Take the open issues that have this label as plans. It implies `pr`, and by default `watch`. */
  issues?: string;
  /** `bots` are those whose reviews count. GitHub is polled once a minute by default. */
  github?: { bots?: string[]; pollIntervalMs?: number };
  /** Gets JSON on stdin when a task needs a person, when the worker pauses and when it ends. */
  notify?: Command;
  /** When nothing is left, wait for more until the worker is stopped. */
  watch?: boolean;
  /** Wait for answers, reviews and lifted holds, and end when nothing is left. */
  waitForPerson?: boolean;
  /** Do not stop after repeated immediate failures, or after a refused edit. */
  keepGoing?: boolean;
  /** The command line that starts this worker again, for reports to show. */
  commandLine?: string;

  cwd?: string;
  /** Stops the runs and releases their tasks. */
  signal?: AbortSignal;
  onEvent?: (event: WorkEvent) => void;
  clock?: Clock;
}

type Defaulted =
  "concurrency" | "retries" | "checkJobs" | "batch" | "idleTimeoutMs" | "cwd" | "clock";

export type CheckedOptions = WorkOptions &
  Required<Pick<WorkOptions, Defaulted>> & {
    /** Runs are stopped when the store has not answered for this long. */
    outageLimitMs: number;
  };

export function checkOptions(given: WorkOptions): CheckedOptions {
  for (const name of ["list", "runtime", "executor"] as const) {
    if (!given[name]) refuse(name, "is required.");
  }
  const { concurrency = 1, retries = 1, checkJobs = concurrency, batch = 1 } = given;
  const { idleTimeoutMs = 20 * 60_000, cwd = process.cwd(), clock = systemClock } = given;
  // Stop at 60% of the lease, leaving time for one heartbeat and for the kill.
  const outageLimitMs = (given.list.lapseMs ?? 30_000) * 0.6;
  const defaults = { concurrency, retries, checkJobs, batch, idleTimeoutMs, cwd, clock };
  const implied = given.issues === undefined ? {} : { pr: true, watch: given.watch ?? true };
  const options = { ...given, ...defaults, ...implied, outageLimitMs };

  for (const name of [
    "concurrency",
    "retries",
    "checkJobs",
    "batch",
    "maxTokens",
    "maxTasks",
  ] as const) {
    const [value, min] = [options[name], name === "retries" ? 0 : 1];
    if (value === undefined || (Number.isInteger(value) && value >= min)) continue;
    refuse(name, `must be a whole number of at least ${min}, not ${value}.`);
  }
  for (const name of ["timeoutMs", "idleTimeoutMs", "installCacheBytes", "budgetUsd"] as const) {
    const value = options[name];
    if (value !== undefined && !(value > 0)) refuse(name, `must be more than 0, not ${value}.`);
  }
  if (options.notify !== undefined) requireCommand(options.notify, "notify");
  for (const { run, inputs, outputs } of toPrepareSteps(options.prepare) ?? []) {
    requireCommand(run, "prepare");
    if ((inputs || outputs) && (typeof run !== "string" || !inputs || !outputs?.length))
      refuse("prepare", "needs a command line, inputs and outputs for a step that is cached.");
    requireInnerPaths(outputs, "prepare");
  }
  if (![undefined, "review", "ask", "report"].includes(options.testChanges))
    refuse("testChanges", `must be review, ask or report, not ${options.testChanges}.`);
  for (const name of ["protect", "allowSecrets"] as const) {
    const { [name]: patterns = [] } = options;
    if (!Array.isArray(patterns) || !patterns.every((each) => /^[^!]/.test(each)))
      refuse(name, 'must be a list of patterns, none of them empty or starting with "!".');
  }
  checkGitHubOptions(options);
  requireInnerPaths(options.cacheDirs, "cacheDirs");
  const needsWorkspaces = findWorkspaceOption(options);
  if (needsWorkspaces && options.worktree === false) refuse(needsWorkspaces, "needs workspaces.");

  for (const { check } of listProfiles(options))
    if (check !== undefined) requireCommand(check, "check");
  const executors = listProfiles(options).map(({ executor }) => executor);
  for (const executor of new Set([...executors, ...(options.reviewer ? [options.reviewer] : [])])) {
    assertCanStart(executor, cwd);
    if (options.budgetUsd !== undefined) assertReportsCost(executor);
  }
  return options;
}

function checkGitHubOptions({ issues, github, executor, plan, branch }: WorkOptions): void {
  if (!((github?.pollIntervalMs ?? 1) > 0)) refuse("github", "needs a poll interval above 0.");
  if (issues === undefined) return;
  // GitHub would read a comma as two labels.
  if (!/^[^,]*[^,\s][^,]*$/.test(issues)) refuse("issues", "takes one label, with no comma.");
  if (!isAgent(executor) || isReadOnly(executor))
    refuse("issues", "needs an agent that may edit, to plan and do each issue.");
  if (plan !== undefined || branch !== undefined)
    refuse("issues", "gives each issue a plan and a branch of its own, so name neither.");
}

/** An array of strings is one command's arguments. */
export function toPrepareSteps(prepare: WorkOptions["prepare"]): PrepareStep[] | undefined {
  if (prepare === undefined) return undefined;
  const isCommand = typeof prepare === "string" || typeof prepare[0] === "string";
  return isCommand ? [{ run: prepare as Command }] : (prepare as PrepareStep[]);
}

function requireInnerPaths(paths: string[] | undefined, option: string): void {
  const bad = paths?.find((name) =>
    /^(?:\/|\.\/?$|\.\.(?:\/|$))|(?:^|\/)\.git(?:\/|$)|\*/.test(path.posix.normalize(name)),
  );
  if (bad !== undefined)
    refuse(option, `takes plain paths inside the project, not ${JSON.stringify(bad)}.`);
}

/** The first of the options that imply `worktree`. */
export function findWorkspaceOption(options: WorkOptions): string | undefined {
  const names = ["branch", "remote", "review", "reviewer", "sandbox", "issues", "pr"] as const;
  return names.find((name) => options[name] !== undefined && options[name] !== false);
}

/** What to open in the sandbox, or undefined if none is wanted. */
export function getSandboxOpenings(options: WorkOptions): Openings | undefined {
  const hasAgent = listProfiles(options).some(
    ({ executor }) => isAgent(executor) && getAgentCommand(executor.agent) !== undefined,
  );
  const { sandbox = hasAgent && process.env.TASKS_SANDBOX !== "off" } = options;
  return sandbox === true ? {} : sandbox || undefined;
}

/** An empty name is the default profile. Undefined if this worker has no such profile. */
export function getProfile(options: WorkOptions, name: string): Profile | undefined {
  const { executor, check, profiles = {} } = options;
  if (name === "") return { executor, check };
  const own = Object.hasOwn(profiles, name) ? profiles[name] : undefined;
  return own && { executor: own.executor ?? executor, check: own.check ?? check };
}

export function listProfiles(options: WorkOptions): Profile[] {
  return ["", ...Object.keys(options.profiles ?? {})].flatMap(
    (name) => getProfile(options, name) ?? [],
  );
}

/** There is no price table here, so a budget can count only what an agent reports. */
function assertReportsCost(executor: Executor): void {
  if (isAgent(executor) && getAgentTraits(executor.agent).reportsCost) return;
  const name = isAgent(executor) ? `The agent ${describeAgent(executor.agent)}` : "A command";
  const message = `${name} reports no cost, so a budget cannot apply to it. Use --max-tokens instead.`;
  throw new WorkError("invalid_input", message);
}

function refuse(option: string, problem: string): never {
  throw new WorkError("invalid_input", `${option} ${problem}`, option);
}
