import { describeAgent, getAgentTraits } from "@tasks/agents";
import { type TaskList, variablesOf } from "@tasks/core";
import { formatPaths } from "@tasks/git";
import type { AgentSpec, AgentState, TaskState } from "@tasks/runtime";
import { type AgentExecutor, isReadOnly } from "../executor.js";
import type { Failure, Turn } from "../job/job.js";
import type { AgentStatus } from "./agent-status.js";
import { describeFailure } from "./run-output.js";
import { type RunContext, type RunRequest, type RunTask, runStep, stopRun } from "./run-step.js";

/** An agent that may not edit has this long to give its answer, before it spends more on trying. */
const afterRefusalMs = 2000;

/** The report that passes a cap may be a turn's last, so the turn has this long to end with no further request. */
const afterCapMs = 500;

type Conversation = Pick<AgentSpec, "prompt" | "resume" | "priorUsage" | "taskTools">;

/** Runs one turn of an agent, and counts what it spends as it goes. */
export async function runAgent(
  context: RunContext & { agents: AgentStatus },
  executor: AgentExecutor,
  conversation: Conversation,
  request: RunRequest & { tasks: [RunTask] },
): Promise<AgentState> {
  const { runtime, idleTimeoutMs, agents, emit } = context;
  const [owner] = request.tasks;
  const { id = runtime.newId("local_agent") } = request;
  const stopTimers = new Map<number, NodeJS.Timeout>();
  const stopAfter = (delayMs: number): void => {
    if (stopTimers.has(delayMs)) return;
    stopTimers.set(
      delayMs,
      setTimeout(() => stopRun(runtime, id).catch(() => {}), delayMs),
    );
  };
  let inputTokens = 0;
  const onChange = (run: TaskState): void => {
    if (run.type !== "local_agent") return;
    const reported = run.usage?.inputTokens ?? 0;
    if (agents.reachedCap && inputTokens > 0 && reported > inputTokens) stopAfter(0);
    inputTokens = reported;
    agents.recordUsage(run.id, run.usage, false);
    emit({ kind: "progress", task: owner.task, progress: run.progress });
    if (request.step === "execute" && wasRefusedAnEdit(executor, run)) stopAfter(afterRefusalMs);
  };
  // Only the executor's turn can be resumed, so any other takes all that is free.
  const budgetUsd = getAgentTraits(executor.agent).enforcesBudget
    ? await agents.reserveBudget(id, request.signal, request.step !== "execute")
    : undefined;
  const spec: AgentSpec = {
    type: "local_agent",
    agent: executor.agent,
    idleTimeoutMs,
    budgetUsd,
    // An agent's own task tools write the list's files directly, which would bypass the check.
    taskTools: "server",
    ...conversation,
    mcpServers: getMcpServers(executor, owner.list),
    projectRoot: context.isIsolated ? context.root : undefined,
  };
  const unwatch = agents.watchCap(() => stopAfter(afterCapMs));
  const run = await runStep(context, spec, { ...request, id, onChange }).finally(() => {
    unwatch();
    agents.releaseBudget(id);
    for (const timer of stopTimers.values()) clearTimeout(timer);
  });
  agents.recordUsage(run.id, run.usage, true);
  if (run.status === "completed") agents.recordSuccess(executor.agent);
  return run;
}

/**
 * Whether the agent was refused an edit because nobody said what it may do. It would say so politely
 * and exit with success, having done nothing, on this task and on every other.
 */
export function wasRefusedAnEdit(executor: AgentExecutor, run: AgentState): boolean {
  return run.editDenied === true && isReadOnly(executor);
}

/** Whether the run ended early because the worker reached a cap, or the agent its share of the budget. */
export function wasEndedByCap(agents: AgentStatus, run: TaskState): boolean {
  if (run.type !== "local_agent" || run.status === "completed") return false;
  // A turn that has spent nothing would stop in the same way each time.
  const hasSpentShare =
    run.failure?.kind === "budget" &&
    agents.budgetLeft !== undefined &&
    Boolean(run.usage?.costUsd);
  return hasSpentShare || agents.reachedCap !== undefined;
}

export function describeRefusals({ deniedTools = [], deniedPaths = [] }: AgentState): string {
  const paths = deniedPaths.length > 0 ? ` on ${formatPaths(deniedPaths, 5)}` : "";
  return `was refused permission for ${deniedTools.join(", ")}${paths}`;
}

/** Says what a failed run of an agent means. */
export async function classifyAgentFailure(
  context: RunContext,
  { agent }: AgentExecutor,
  run: AgentState,
): Promise<Extract<Turn, { failure: Failure }>> {
  const failure: Failure = {
    ...(await describeFailure(context, "execute", run)),
    isAgent: true,
    maybeSystemic: false,
  };
  const kind = run.endReason === "stopped" ? undefined : run.failure?.kind;
  switch (kind) {
    case "session":
    case "context":
      return { kind: "session_lost", failure };
    case "limit":
    case "outage":
      return { kind: "limited", failure, resetsAt: run.failure?.resetsAt };
    case "auth":
    case "model": {
      const trouble = kind === "auth" ? "cannot log in" : "does not know its model";
      const cause = `The agent ${describeAgent(agent)} ${trouble}: ${failure.cause}`;
      return { kind: "failed", failure: { ...failure, kind: "agent", cause } };
    }
    default: {
      const maybeSystemic = !run.endReason && run.progress.toolUseCount === 0;
      return {
        kind: run.endReason === "idle" ? "silent" : "failed",
        failure: { ...failure, maybeSystemic },
      };
    }
  }
}

function getMcpServers(
  { agent, mcpServer }: AgentExecutor,
  { settings }: TaskList,
): AgentSpec["mcpServers"] {
  if (!mcpServer) return undefined;
  // The servers' settings may be written to a file, so a password goes there only if it has to.
  const databaseUrl = getAgentTraits(agent).passesEnvironmentToServers
    ? undefined
    : settings.databaseUrl;
  const env = { ...variablesOf({ ...settings, databaseUrl }), TASKS_INSIDE_RUN: "1" };
  return { tasks: { ...mcpServer, env, trusted: true } };
}
