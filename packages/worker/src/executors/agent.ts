import { variablesOf } from "@tasks/core";
import type { AgentSpec, AgentState, TaskState } from "@tasks/runtime";
import type { StepContext } from "../context.js";
import type { Failure, Turn } from "../job/job.js";
import { type AgentExecutor, describeAgent, isReadOnly } from "./executor.js";
import { describeFailure, type RunRequest, runStep, stopRun } from "./runs.js";

/** An agent that may not edit has this long to give its answer, before it spends more on trying. */
const afterRefusalMs = 2000;

type Conversation = Pick<
  AgentSpec,
  "prompt" | "resume" | "priorUsage" | "followUp" | "disallowedTools"
>;

/** Runs one turn of an agent, and counts what it spends as it goes. */
export async function runAgent(
  executor: AgentExecutor,
  conversation: Conversation,
  request: RunRequest,
): Promise<AgentState> {
  const [context] = request.contexts;
  const { worker, claim } = context;
  const { runtime, idleTimeoutMs } = worker.options;
  let refusalTimer: NodeJS.Timeout | undefined;
  const onChange = (run: TaskState): void => {
    if (run.type !== "local_agent") return;
    worker.agents.recordUsage(run.id, run.usage, false);
    worker.emit({ kind: "progress", task: claim.task, progress: run.progress });
    if (request.step !== "execute" || !wasRefusedAnEdit(executor, run)) return;
    refusalTimer ??= setTimeout(() => stopRun(runtime, run.id).catch(() => {}), afterRefusalMs);
  };
  const spec: AgentSpec = {
    type: "local_agent",
    agent: executor.agent,
    idleTimeoutMs,
    ...conversation,
    // Claude Code's own task tools write the list's files directly, which would bypass the check.
    disallowedTools: conversation.disallowedTools ?? ["TaskCreate", "TaskUpdate"],
    mcpServers: getMcpServers(executor, context),
    projectRoot: worker.isolation && worker.root,
  };
  const run = await runStep(spec, { ...request, onChange }).finally(() =>
    clearTimeout(refusalTimer),
  );
  worker.agents.recordUsage(run.id, run.usage, true);
  if (run.status === "completed") worker.agents.recordSuccess(executor.agent);
  return run;
}

/**
 * Whether the agent was refused an edit because nobody said what it may do. It would say so politely
 * and exit with success, having done nothing, on this task and on every other.
 */
export function wasRefusedAnEdit(executor: AgentExecutor, run: AgentState): boolean {
  return run.editDenied === true && isReadOnly(executor);
}

export function describeRefusals({ deniedTools = [] }: AgentState): string {
  return `was refused permission for ${deniedTools.join(", ")}`;
}

/** Says what a failed run of an agent means. A limit or an outage pauses that agent for all tasks. */
export async function classifyAgentFailure(
  context: StepContext,
  { agent }: AgentExecutor,
  run: AgentState,
): Promise<Turn> {
  const { agents } = context.worker;
  const failure: Failure = {
    ...(await describeFailure(context, "execute", run)),
    isAgent: true,
    maybeSystemic: !run.endReason && run.progress.toolUseCount === 0,
  };
  const kind = run.endReason === "stopped" ? undefined : run.failure?.kind;
  if (kind === "session" || kind === "context") return { kind: "session_lost" };
  if (kind === "limit" || kind === "outage") {
    const { firstPausedAt } = context.job;
    const othersSucceeded =
      firstPausedAt !== undefined &&
      run.failure?.resetsAt === undefined &&
      agents.hasSucceededSince(agent, firstPausedAt);
    const until = agents.pause(agent, failure.cause, run.failure?.resetsAt);
    if (until !== undefined)
      return {
        kind: "paused",
        until,
        othersSucceeded,
        failure: { ...failure, maybeSystemic: false },
      };
  }
  if (kind === undefined) return { kind: run.endReason === "idle" ? "silent" : "failed", failure };
  const trouble = {
    auth: "cannot log in",
    budget: "reached its budget",
    model: "does not know its model",
    limit: "is still at its limit",
    outage: "is still unreachable",
  }[kind];
  const cause = `The agent ${describeAgent(agent)} ${trouble}: ${failure.cause}`;
  return { kind: "failed", failure: { ...failure, kind: "agent", cause } };
}

function getMcpServers(
  { agent, mcpServer }: AgentExecutor,
  { claim }: StepContext,
): AgentSpec["mcpServers"] {
  if (!mcpServer) return undefined;
  const { settings } = claim.list;
  // Claude Code reads its servers from a file, and passes its own environment on to them.
  const databaseUrl = agent.protocol === "claude" ? undefined : settings.databaseUrl;
  const env = { ...variablesOf({ ...settings, databaseUrl }), TASKS_INSIDE_RUN: "1" };
  return { tasks: { ...mcpServer, env, trusted: true } };
}
