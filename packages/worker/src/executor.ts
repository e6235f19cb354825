import { getAgentCommand, getAgentTraits } from "@tasks/agents";
import type { TaskList, TaskWithContext } from "@tasks/core";
import type { Agent, Command, McpServerSpec } from "@tasks/runtime";
import { WorkError } from "./errors.js";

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
  return isAgent(executor) && getAgentTraits(executor.agent).isReadOnly;
}

/** Returns the first word of an array, or all of a string. */
export function requireCommand(command: Command | undefined, name: string): string {
  const start = Array.isArray(command) ? command[0] : command;
  if (typeof start === "string" && start.trim() !== "") return start;
  throw new WorkError("invalid_input", `${name} must be a command that is not blank.`, name);
}

/** The program that starts an agent. A command line that opens with a quote or a variable is left for the shell to judge. */
export function getAgentProgram(executor: Executor): string | undefined {
  const command = isAgent(executor) ? getAgentCommand(executor.agent) : undefined;
  return typeof command === "string"
    ? command.match(/^\s*([\w@+./-]+)(?:\s|$)/)?.[1]
    : command?.[0];
}

export function assertCanStart(executor: Executor, cwd: string): void {
  if (typeof executor === "function") return;
  if (!isAgent(executor)) return void requireCommand(executor.command, "executor.command");
  if ("messages" in executor.agent) return;
  const command = getAgentCommand(executor.agent);
  requireCommand(command, "executor.agent.command");
  const program = getAgentProgram(executor);
  if (program === undefined) return;
  const { spawnSync } = process.getBuiltinModule("node:child_process");
  const lookUp = ["-c", 'command -v -- "$1" || test "$1" = source', "sh", program];
  if (spawnSync("/bin/sh", lookUp, { cwd, stdio: "ignore" }).status === 0) return;
  throw new WorkError(
    "agent_not_found",
    `The agent "${program}" was not found. Install it, or put it on the PATH.`,
  );
}
