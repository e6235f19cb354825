import { fileURLToPath } from "node:url";
import { isDeepStrictEqual } from "node:util";
import type { Agent } from "@tasks/runtime";
import { defaultToolNames } from "@tasks/tools/names";
import {
  type AgentExecutor,
  type Executor,
  type Profile,
  WorkError,
  type WorkOptions,
} from "@tasks/worker";
import {
  type Option,
  type OptionValues,
  type Parser,
  sharedOptions,
  toFlag,
} from "../framework/command.js";
import { quoted, UsageError } from "../framework/errors.js";
import { duration, taskId, taskIds, wholeNumber } from "../framework/values.js";
import { toAgent, typeOptions } from "../runs/run-spec.js";

/** An option that the config file can hold too. */
export interface Setting extends Option {
  /** Its JSON Schema, if it is a number. Otherwise a switch is a boolean, and the rest are strings. */
  number?: { type: "integer" | "number"; minimum?: number; exclusiveMinimum?: number };
}

function count(minimum: number, help: string): Setting & { value: string; parse: Parser<number> } {
  const number = { type: "integer", minimum } as const;
  return { value: "N", parse: wholeNumber(minimum), number, help };
}

export function inGroup<const Options extends Record<string, Setting>>(
  group: string,
  options: Options,
): Options {
  return Object.fromEntries(
    Object.entries(options).map(([key, option]) => [key, { ...option, group }]),
  ) as unknown as Options;
}

function dollars(text: string, name: string): number {
  const amount = /^\$?\d*\.?\d+$/.test(text.trim()) ? Number(text.trim().replace("$", "")) : 0;
  if (amount > 0) return amount;
  throw new UsageError(
    `${name} takes an amount in US dollars, such as 20 or 2.50, not ${quoted(text)}.`,
  );
}

export const agentOptions = inGroup("Who does the tasks", {
  agent: { ...typeOptions.agent, help: "Use this agent" },
  model: typeOptions.model,
  allow: typeOptions.allow,
  acp: { ...typeOptions.acp, help: "Use the ACP agent that this command starts" },
  agentArg: typeOptions.agentArg,
});

/** The one definition of the worker's settings: the flags, the config file and its JSON Schema. */
const settingOptions = {
  ...agentOptions,
  ...inGroup("Who does the tasks", {
    run: { value: "COMMAND", help: "Run this shell command on each task" },
    jobs: { ...count(1, "How many tasks run in parallel (default: 1)"), short: "j" },
  }),
  ...inGroup("Checks and retries", {
    check: { value: "COMMAND", help: "Complete a task only if this passes" },
    prepare: { value: "COMMAND", help: "Set up each workspace with this, such as npm ci" },
    retries: count(0, "More tries after a failure (default: 1)"),
    checkJobs: count(1, "How many checks run in parallel (default: -j)"),
    batch: count(1, "Check up to N waiting tasks in one run (default: 1)"),
    keepGoing: { help: "Do not stop after repeated immediate failures" },
  }),
  ...inGroup("Git", {
    worktree: { help: "Give each task a workspace (default: for agents, with -j above 1)" },
    noWorktree: { help: "Work in this folder" },
    branch: {
      value: "NAME",
      help: "Land all work on this branch (default: the plan's, or tasks/LIST)",
    },
    remote: { value: "NAME", help: "Keep that branch on this git remote, for several machines" },
    ignoreMissingCommits: { help: "Start a task even if its blockers' commits are not here" },
  }),
  ...inGroup("Limits", {
    budget: {
      value: "USD",
      parse: dollars,
      number: { type: "number", exclusiveMinimum: 0 },
      help: "Stop after spending this much",
    },
    maxTokens: count(1, "Stop after this many tokens"),
    maxTasks: count(1, "Take at most this many tasks"),
    timeout: { value: "DURATION", parse: duration, help: "Fail a run that takes longer" },
    idleTimeout: {
      value: "DURATION",
      parse: duration,
      help: "Restart an agent that is silent for this long (default: 20m)",
    },
  }),
  ...inGroup("Review", {
    review: { help: "Checked work waits for tasks approve" },
    reviewer: {
      value: "AGENT",
      choices: typeOptions.agent.choices,
      help: "Have this agent review each task",
    },
    notify: { value: "COMMAND", help: "Gets JSON on stdin when a task needs you, and at the end" },
  }),
  ...inGroup("Which tasks", {
    label: { value: "LABEL", help: "Take only tasks with this label" },
    watch: { help: "When nothing is left, wait for more" },
  }),
} as const satisfies Record<string, Setting>;

export const configFlags = inGroup("tasks.config.json", {
  trust: { help: "Accept the file's commands and permissions as they are now" },
  noConfig: { help: "Do not read the file" },
});

export const workOptions = {
  ...settingOptions,
  ...inGroup("Which tasks", {
    plan: { value: "ID", parse: taskId, help: "Take only this plan's tasks" },
    unhold: { value: "IDS", parse: taskIds, help: "Clear these tasks' holds, to try them again" },
  }),
  ...inGroup("Sandbox", {
    sandbox: { help: "Confine every step, also of --run (default: for agents with workspaces)" },
    noSandbox: { help: "Give the tasks all your own rights (or TASKS_SANDBOX=off)" },
  }),
  ...inGroup("In the background", {
    detach: { help: "Return at once, and work as a run that waits for your answers" },
  }),
  ...inGroup("tasks.config.json", { save: { help: "Write these options to the file, then work" } }),
  ...configFlags,
} as const satisfies Record<string, Option>;

export const configOptions = { ...settingOptions, list: sharedOptions.list };

const { run, check } = settingOptions;
export const profileOptions = { ...agentOptions, run, check };

export type ProfileSettings = OptionValues<typeof profileOptions>;
export type WorkSettings = OptionValues<typeof configOptions> & {
  profiles?: Record<string, ProfileSettings>;
  sandbox?: WorkOptions["sandbox"];
  protect?: string[];
  testChanges?: WorkOptions["testChanges"];
  allowSecrets?: string[];
};

/** The two flags as the one setting that the config file has. */
export function toSandboxSetting(isOn?: boolean, isOff?: boolean): { sandbox?: boolean } {
  if (isOn && isOff) throw new UsageError("Give --sandbox or --no-sandbox, not both.");
  return isOn || isOff ? { sandbox: !isOff } : {};
}

/** The settings that the library has another name for. */
const libraryNames = {
  jobs: "concurrency",
  budget: "budgetUsd",
  timeout: "timeoutMs",
  idleTimeout: "idleTimeoutMs",
} as const;

/** The library's options. Each profile must be complete, as `mergeSettings` makes it. */
export function toWorkOptions(settings: WorkSettings): Omit<WorkOptions, "list" | "runtime"> {
  const { check, prepare, retries, checkJobs, batch, keepGoing, branch, remote } = settings;
  const { ignoreMissingCommits, maxTokens, maxTasks, review, notify, label, watch } = settings;
  const { worktree, noWorktree, reviewer } = settings;
  if (worktree && noWorktree) throw new UsageError("Give --worktree or --no-worktree, not both.");
  const executor = toExecutor(settings);
  const profiles = Object.entries(settings.profiles ?? {}).map(([name, profile]) => [
    name,
    toProfile(name, profile, executor),
  ]);
  return {
    check,
    prepare,
    retries,
    checkJobs,
    batch,
    keepGoing,
    branch,
    remote,
    ignoreMissingCommits,
    maxTokens,
    maxTasks,
    review,
    notify,
    label,
    watch,
    protect: settings.protect,
    testChanges: settings.testChanges,
    allowSecrets: settings.allowSecrets,
    executor,
    [libraryNames.jobs]: settings.jobs,
    [libraryNames.budget]: settings.budget,
    [libraryNames.timeout]: settings.timeout,
    [libraryNames.idleTimeout]: settings.idleTimeout,
    worktree: noWorktree ? false : worktree,
    sandbox: settings.sandbox,
    reviewer: reviewer && { agent: { protocol: reviewer } },
    profiles: profiles.length > 0 ? Object.fromEntries(profiles) : undefined,
  };
}

/** The library's refusal of an option, which opens with its name, as an error that names the flag. */
export function toUsageError(error: unknown): unknown {
  if (!(error instanceof WorkError) || error.code !== "invalid_input") return error;
  const keys = new Map<string, string>([
    ...Object.keys(settingOptions).map((key) => [key, key] as const),
    ...Object.entries(libraryNames).map(([key, name]) => [name, key] as const),
    ["sandbox", "sandbox"],
    ["plan", "plan"],
    ["executor.command", "run"],
    ["executor.agent.command", "acp"],
  ]);
  const { option = "", message } = error;
  const key = keys.get(option);
  return new UsageError(key ? toFlag(key) + message.slice(option.length) : message);
}

function toProfile(name: string, profile: ProfileSettings, fallback: Executor): Profile {
  try {
    const executor = toExecutor(profile);
    // The worker tells executors apart by identity, as when it stops using one that cannot log in.
    return {
      executor: isDeepStrictEqual(executor, fallback) ? fallback : executor,
      check: profile.check,
    };
  } catch (error) {
    throw new UsageError(`In the profile ${quoted(name)}: ${(error as Error).message}`);
  }
}

const howToStart = `Specify one of --run, --agent or --acp, to say who does the tasks. For example:
tasks work --agent claude --allow edit --check "npm test"
Add --save to keep the options in tasks.config.json. After that, tasks work is enough.`;

function toExecutor(settings: ProfileSettings): Executor {
  const { run, agentArg = [] } = settings;
  const agent = toAgent(settings);
  if (run === undefined) {
    if (agent) return withTaskTools(agent);
    throw new UsageError(howToStart);
  }
  if (agent) throw new UsageError("Specify one of --run, --agent or --acp.");
  if (agentArg.length > 0)
    throw new UsageError("With --run, put the arguments in the command itself.");
  return { command: run };
}

export function getOwnCommand(...words: string[]): [string, ...string[]] {
  return [process.execPath, fileURLToPath(new URL("./bin.js", import.meta.url)), ...words];
}

function withTaskTools(agent: Agent): AgentExecutor {
  const [command, ...args] = getOwnCommand("mcp");
  return { agent, mcpServer: { command, args, tools: [...defaultToolNames] } };
}
