import { fileURLToPath } from "node:url";
import { isDeepStrictEqual } from "node:util";
import {
  describeSetting,
  mergeSettings,
  type ProfileSettings,
  type Settings,
} from "@tasks/project";
import type { Agent } from "@tasks/runtime";
import { workerToolNames } from "@tasks/tools/names";
import {
  type AgentExecutor,
  type Executor,
  type Profile,
  WorkError,
  type WorkOptions,
} from "@tasks/worker";
import { type Option, type OptionValues, type Parser, toFlag } from "../framework/command.js";
import type { Context } from "../framework/context.js";
import { quoted, UsageError } from "../framework/errors.js";
import { duration, taskId, taskIds, wholeNumber } from "../framework/values.js";
import { toAgent, typeOptions } from "../runs/run-spec.js";

function count(minimum: number): { value: string; parse: Parser<number> } {
  return { value: "N", parse: wholeNumber(minimum) };
}

/** Flags that take their help from the config file's schema, unless they bring their own. */
function settingsIn<const Options extends Record<string, Partial<Option>>>(
  group: string,
  options: Options,
): { [Key in keyof Options]: Options[Key] & { help: string } } {
  const entries = Object.entries(options).map(([key, option]) => [
    key,
    { ...option, group, help: option.help ?? describeSetting(key as keyof Settings) },
  ]);
  return Object.fromEntries(entries);
}

export function inGroup<const Options extends Record<string, Option>>(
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

/** The flags that stand for keys of the config file. */
export const settingOptions = {
  ...agentOptions,
  ...settingsIn("Who does the tasks", {
    run: { value: "COMMAND" },
    jobs: { ...count(1), short: "j" },
  }),
  ...settingsIn("Checks and retries", {
    check: { value: "COMMAND" },
    prepare: { value: "COMMAND", many: true },
    noPrepare: { help: "Run no set-up, not even the lockfile's install" },
    retries: count(0),
    checkJobs: count(1),
    batch: count(1),
    keepGoing: {},
  }),
  ...settingsIn("Git", {
    worktree: {},
    noWorktree: {},
    branch: { value: "NAME" },
    remote: { value: "NAME" },
    ignoreMissingCommits: {},
  }),
  ...settingsIn("Limits", {
    budget: {
      value: "USD",
      parse: dollars,
    },
    maxTokens: count(1),
    maxTasks: count(1),
    timeout: { value: "DURATION", parse: duration },
    idleTimeout: {
      value: "DURATION",
      parse: duration,
    },
  }),
  ...settingsIn("Review", {
    review: {},
    reviewer: {
      value: "AGENT",
      choices: typeOptions.agent.choices,
    },
    notify: { value: "COMMAND" },
  }),
  ...settingsIn("Which tasks", {
    label: { value: "LABEL" },
    watch: {},
  }),
  ...settingsIn("GitHub", {
    pr: {},
    issues: { value: "LABEL" },
  }),
  ...inGroup("Sandbox", {
    sandbox: { help: "Confine every step, also of --run (default: for agents with workspaces)" },
    noSandbox: { help: "Give the tasks all your own rights (or TASKS_SANDBOX=off)" },
  }),
} as const satisfies Record<string, Option>;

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
  ...inGroup("In the background", {
    detach: { help: "Return at once, and work as a run that waits for your answers" },
  }),
  ...inGroup("tasks.config.json", { save: { help: "Write these options to the file, then work" } }),
  ...configFlags,
} as const satisfies Record<string, Option>;

/** The settings that were typed, with `--list`. */
export function toSettings(
  { noPrepare, noSandbox, ...values }: OptionValues<typeof settingOptions>,
  { settingsOptions: { list } }: Context,
): Settings {
  if (noPrepare && values.prepare)
    throw new UsageError("Give --prepare or --no-prepare, not both.");
  if (noSandbox && values.sandbox)
    throw new UsageError("Give --sandbox or --no-sandbox, not both.");
  return {
    ...values,
    ...(noPrepare && { prepare: [] }),
    ...(noSandbox && { sandbox: false }),
    ...(list && { list }),
  };
}

/** `TASKS_SANDBOX=off` overrides the file, and `--sandbox` overrides that. */
export function resolveSettings(file: Settings, flags: Settings): Settings {
  const isOff = process.env.TASKS_SANDBOX === "off" && !flags.sandbox;
  return { ...mergeSettings(file, flags), ...(isOff && { sandbox: false }) };
}

/** The settings that the library has another name for. */
const libraryNames = {
  jobs: "concurrency",
  budget: "budgetUsd",
  timeout: "timeoutMs",
  idleTimeout: "idleTimeoutMs",
} as const;

/** The library's options. Each profile must be complete, as `mergeSettings` makes it. */
export function toWorkOptions(settings: Settings): Omit<WorkOptions, "list" | "runtime"> {
  const { check, prepare, retries, checkJobs, batch, keepGoing, branch, remote } = settings;
  const { ignoreMissingCommits, maxTokens, maxTasks, review, notify, label, watch } = settings;
  const { worktree, noWorktree, reviewer, pr, issues, github } = settings;
  if (worktree && noWorktree) throw new UsageError("Give --worktree or --no-worktree, not both.");
  const executor = toExecutor(settings);
  const profiles = Object.entries(settings.profiles ?? {}).map(([name, profile]) => [
    name,
    toProfile(name, profile, executor),
  ]);
  return {
    check,
    prepare: prepare?.map((step) => (typeof step === "string" ? { run: step } : step)),
    cacheDirs: settings.cacheDirs,
    installCacheBytes: settings.installCacheGb && settings.installCacheGb * 1024 ** 3,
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
    pr,
    issues,
    github: github && { bots: github.bots, pollIntervalMs: github.pollInterval },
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

const howToStart = `Run tasks init to set this project up. Or say who does the tasks, with one of --run, --agent or --acp:
tasks work --agent claude --allow edit --check "npm test"`;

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
  return { agent, mcpServer: { command, args, tools: [...workerToolNames] } };
}
