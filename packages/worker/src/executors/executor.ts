import path from "node:path";
import type { TaskList, TaskWithContext } from "@tasks/core";
import {
  type Agent,
  agentPresets,
  type Command,
  commandText,
  hasPermissions,
  type McpServerSpec,
} from "@tasks/runtime";
import { WorkError } from "../errors.js";

/** Runs a command on each task. It gets the task as JSON on stdin, `TASK_ID` and `TASK_SUBJECT`. */
export interface CommandExecutor {
  command: Command;
}

/** Gives each task to a coding agent, as a prompt. */
export interface AgentExecutor {
  agent: Agent;
  /** What starts the tasks MCP server, through which the agent completes its task and adds others. */
  mcpServer?: Pick<McpServerSpec, "command" | "args" | "tools">;
}

/** Does a task in this process. It returns the result, or throws to fail the attempt. */
export type FunctionExecutor = (task: TaskWithContext, context: AttemptContext) => unknown;

export type Executor = CommandExecutor | AgentExecutor | FunctionExecutor;

export interface AttemptContext {
  /** Counts from 1. */
  attempt: number;
  /** Where to work: the task's workspace, if it has one. */
  cwd: string;
  /** The list under the name that owns the task, for notes and follow-up tasks. */
  list: TaskList;
  /** What an agent would be told. */
  prompt: string;
  signal: AbortSignal;
}

export function isAgent(executor: Executor): executor is AgentExecutor {
  return "agent" in executor;
}

export function isCommand(executor: Executor): executor is CommandExecutor {
  return "command" in executor;
}

/** Whether it is an agent program that the user has given no permission to edit. */
export function isReadOnly(executor: Executor): boolean {
  return (
    isAgent(executor) && executor.agent.protocol !== "stream" && !hasPermissions(executor.agent)
  );
}

/** Agents with one key share their limits and can resume each other's sessions. */
export function getAgentKey(agent: Agent): string {
  return [describeAgent(agent), "model" in agent ? agent.model : undefined]
    .filter(Boolean)
    .join(" ");
}

export function describeAgent(agent: Agent): string {
  if (agent.protocol !== "acp") return agent.protocol;
  // Only the first words, since a command line can hold a key.
  const words = commandText(agent.command)
    .split(/\s+/)
    .filter((word) => !/^-|=/.test(word));
  return words
    .slice(0, 2)
    .map((word) => path.basename(word))
    .join(" ");
}

/** Returns the first word of an array, or all of a string. */
export function requireCommand(command: Command | undefined, name: string): string {
  const start = Array.isArray(command) ? command[0] : command;
  if (typeof start === "string" && start.trim() !== "") return start;
  throw new WorkError("invalid_input", `${name} must be a command that is not blank.`);
}

export function assertCanStart(executor: Executor, cwd: string): void {
  if (typeof executor === "function") return;
  if (!isAgent(executor)) return void requireCommand(executor.command, "The executor");
  const { agent } = executor;
  if (agent.protocol === "stream") return;
  const preset = agent.protocol === "acp" ? undefined : agentPresets[agent.protocol];
  const command = agent.command ?? (preset && [preset.program]);
  const start = requireCommand(command, "The agent");
  // A command line that opens with a quote or a variable is left for the shell to judge.
  const program = Array.isArray(command) ? start : start.match(/^\s*([\w@+./-]+)(?:\s|$)/)?.[1];
  if (program === undefined) return;
  const { spawnSync } = process.getBuiltinModule("node:child_process");
  const lookUp = ["-c", 'command -v -- "$1" || test "$1" = source', "sh", program];
  if (spawnSync("/bin/sh", lookUp, { cwd, stdio: "ignore" }).status === 0) return;
  throw new WorkError(
    "agent_not_found",
    `The agent "${program}" was not found. Install it, or put it on the PATH.`,
  );
}
