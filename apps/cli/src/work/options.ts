import { fileURLToPath } from "node:url";
import type { Agent } from "@tasks/runtime";
import type { AgentExecutor, Executor, WorkOptions } from "@tasks/worker";
import type { Option, OptionValues } from "../framework/command.js";
import { quoted, UsageError } from "../framework/errors.js";
import { duration, taskIds, wholeNumber } from "../framework/values.js";
import { agentOf, typeOptions } from "../runs/run-spec.js";

const serverTools = [
  "TaskCreate",
  "TaskGet",
  "TaskList",
  "TaskUpdate",
  "TaskClaim",
  "TaskPlan",
  "TaskAsk",
  "TaskOutput",
  "TaskStop",
];

function inGroup<const Options extends Record<string, Option>>(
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

export const workOptions = {
  ...agentOptions,
  ...inGroup("Who does the tasks", {
    run: { value: "COMMAND", help: "Run this shell command on each task" },
    jobs: {
      short: "j",
      value: "N",
      parse: wholeNumber(1),
      help: "How many tasks run in parallel (default: 1)",
    },
  }),
  ...inGroup("Checks and retries", {
    check: { value: "COMMAND", help: "Complete a task only if this passes" },
    prepare: { value: "COMMAND", help: "Set up each workspace with this, such as npm ci" },
    retries: { value: "N", parse: wholeNumber(), help: "More tries after a failure (default: 1)" },
    checkJobs: {
      value: "N",
      parse: wholeNumber(1),
      help: "How many checks run in parallel (default: -j)",
    },
    batch: {
      value: "N",
      parse: wholeNumber(1),
      help: "Check up to N waiting tasks in one run (default: 1)",
    },
    keepGoing: { help: "Do not stop after repeated immediate failures" },
  }),
  ...inGroup("Git", {
    worktree: { help: "Give each task a workspace (default: for agents, with -j above 1)" },
    noWorktree: { help: "Work in this folder" },
    branch: { value: "NAME", help: "The integration branch (default: tasks/LIST)" },
    remote: { value: "NAME", help: "Keep that branch on this git remote, for several machines" },
    ignoreMissingCommits: { help: "Start a task even if its blockers' commits are not here" },
  }),
  ...inGroup("Limits", {
    budget: { value: "USD", parse: dollars, help: "Start nothing more after spending this much" },
    maxTokens: {
      value: "N",
      parse: wholeNumber(1),
      help: "Start nothing more after this many tokens",
    },
    maxTasks: { value: "N", parse: wholeNumber(1), help: "Take at most this many tasks" },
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
    unhold: { value: "IDS", parse: taskIds, help: "Clear these tasks' holds, to try them again" },
    watch: { help: "When nothing is left, wait for more" },
  }),
} as const satisfies Record<string, Option>;

export type WorkValues = OptionValues<typeof workOptions>;

/** The library's options for what was typed. */
export function toWorkOptions(values: WorkValues): Omit<WorkOptions, "list" | "runtime"> {
  const {
    check,
    prepare,
    retries,
    checkJobs,
    batch,
    keepGoing,
    branch,
    remote,
    ignoreMissingCommits,
  } = values;
  const { maxTokens, maxTasks, review, reviewer, notify, label, unhold, watch } = values;
  if (values.worktree && values.noWorktree)
    throw new UsageError("Give --worktree or --no-worktree, not both.");
  return {
    ...{
      check,
      prepare,
      retries,
      checkJobs,
      batch,
      keepGoing,
      branch,
      remote,
      ignoreMissingCommits,
    },
    ...{ maxTokens, maxTasks, review, notify, label, unhold, watch },
    executor: toExecutor(values),
    concurrency: values.jobs,
    worktree: values.noWorktree ? false : values.worktree,
    budgetUsd: values.budget,
    timeoutMs: values.timeout,
    idleTimeoutMs: values.idleTimeout,
    reviewer: reviewer && { agent: { protocol: reviewer } },
  };
}

export function toExecutor(values: Pick<WorkValues, "run" | keyof typeof agentOptions>): Executor {
  const { run, agentArg = [] } = values;
  const agent = agentOf(values);
  if (agent && run === undefined) return withTaskTools(agent);
  if (agent || run === undefined) throw new UsageError("Specify one of --run, --agent or --acp.");
  if (agentArg.length > 0)
    throw new UsageError("With --run, put the arguments in the command itself.");
  return { command: run };
}

function withTaskTools(agent: Agent): AgentExecutor {
  const program = fileURLToPath(new URL("./bin.js", import.meta.url));
  return {
    agent,
    mcpServer: { command: process.execPath, args: [program, "mcp"], tools: serverTools },
  };
}
