import { type TaskList, type TaskWithContext, variablesOf } from "@tasks/core";
import type { Agent, AgentSpec, Command, McpServerSpec, ShellSpec } from "@tasks/runtime";
import { WorkError } from "./errors.js";
import { requireCommand } from "./options.js";
import { type Briefing, promptFor } from "./prompt.js";

/** Runs a command on each task. It gets the task as JSON on stdin, `TASK_ID` and `TASK_SUBJECT`. */
export interface CommandExecutor {
  command: Command;
}

/** Gives each task to a coding agent, as a prompt. */
export interface AgentExecutor {
  agent: Agent;
  /** What starts the tasks MCP server, through which the agent leaves notes and adds tasks. */
  mcpServer?: Pick<McpServerSpec, "command" | "args">;
}

/** Does a task in this process. It returns the result, or throws to fail the attempt. */
export type FunctionExecutor = (task: TaskWithContext, context: AttemptContext) => unknown;

export type Executor = CommandExecutor | AgentExecutor | FunctionExecutor;

export interface AttemptContext {
  /** Counts from 1. */
  attempt: number;
  /** Where to work: the task's worktree, if it has one. */
  cwd: string;
  /** The list under the name that owns the task, for notes and follow-up tasks. */
  list: TaskList;
  /** What an agent would be told. */
  prompt: string;
  signal: AbortSignal;
}

/** One attempt, as the runs in it see it. */
export interface Assignment {
  task: TaskWithContext;
  attempt: number;
  cwd: string;
  list: TaskList;
}

export function isAgent(executor: Executor): executor is AgentExecutor {
  return "agent" in executor;
}

export function isCommand(executor: Executor): executor is CommandExecutor {
  return "command" in executor;
}

/** Throws unless the executor can be started. */
export function checkExecutor(executor: Executor, cwd: string): void {
  if (typeof executor === "function") return;
  if (!isAgent(executor)) return void requireCommand(executor.command, "What is run on a task");
  const { agent } = executor;
  if (agent.protocol === "stream") return;
  const command = agent.command ?? (agent.protocol === "claude" ? ["claude"] : undefined);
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

/** The task reaches a command as data alone. */
export function commandSpec(command: Command, assignment: Assignment): ShellSpec {
  const stdin = `${JSON.stringify(assignment.task)}\n`;
  return { type: "local_bash", command, stdin, cwd: assignment.cwd, env: environment(assignment) };
}

export function agentSpec(
  executor: AgentExecutor | FunctionExecutor,
  assignment: Assignment,
  briefing: Omit<Briefing, "hasTools">,
): AgentSpec {
  const { task, attempt, cwd, list } = assignment;
  const hasTools = isAgent(executor) && executor.mcpServer !== undefined;
  const prompt = promptFor(task, { ...briefing, hasTools });
  const common = { type: "local_agent", prompt, cwd, env: environment(assignment) } as const;
  if (isAgent(executor)) {
    return { ...common, agent: executor.agent, mcpServers: serversOf(executor, list) };
  }
  return {
    ...common,
    agent: {
      protocol: "stream",
      async *messages({ signal }) {
        const value = await executor(task, { attempt, cwd, list, prompt, signal });
        yield { type: "result", result: typeof value === "string" ? value : JSON.stringify(value) };
      },
    },
  };
}

function environment({ task, attempt, list }: Assignment): Record<string, string> {
  return {
    ...variablesOf(list.settings),
    TASK_ID: task.id,
    // No variable can hold a NUL.
    TASK_SUBJECT: task.subject.replaceAll("\0", "\ufffd"),
    TASK_ATTEMPT: String(attempt),
  };
}

function serversOf({ agent, mcpServer }: AgentExecutor, list: TaskList): AgentSpec["mcpServers"] {
  if (!mcpServer) return undefined;
  // Claude Code reads its servers from a file, and passes its own environment on to them.
  const databaseUrl = agent.protocol === "claude" ? undefined : list.settings.databaseUrl;
  const env = variablesOf({ ...list.settings, databaseUrl });
  return { tasks: { ...mcpServer, env, trusted: true } };
}
