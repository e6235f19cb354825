import type { AgentState, TaskState } from "@tasks/runtime";
import type { StepContext } from "../context.js";
import {
  classifyAgentFailure,
  describeRefusals,
  runAgent,
  wasRefusedAnEdit,
} from "../executors/agent.js";
import { type AgentExecutor, getAgentKey, isAgent, isCommand } from "../executors/executor.js";
import { runFunction } from "../executors/function.js";
import {
  type Briefing,
  buildFollowUp,
  buildPrompt,
  completionLine,
  takeLastLine,
} from "../executors/prompt.js";
import {
  describeFailure,
  fitToStore,
  type RunRequest,
  readTail,
  runCommand,
} from "../executors/runs.js";
import type { JobEvent } from "../job/events.js";
import type { Turn } from "../job/job.js";
import { findUpdates, getRecordedResult, markSeen } from "../job/updates.js";

const resultTailBytes = 4000;

/** Gives the task to its executor for one turn, or reads how a dead worker's turn ended. */
export async function execute(context: StepContext): Promise<JobEvent> {
  const { worker, claim, job, lease } = context;
  if (job.run) return describeRun(context, await worker.options.runtime.get(job.run), true);
  if (worker.isolation && !lease) return { kind: "workspace_lost" };

  claim.isExecuting = true;
  const run = await startRun(context).finally(() => {
    claim.isExecuting = false;
  });
  await claim.refresh();
  return describeRun(context, run, claim.signal.aborted);
}

async function startRun(context: StepContext): Promise<TaskState> {
  const { worker, claim, profile, lease, slot } = context;
  const { executor, check } = profile;
  const request: RunRequest = {
    contexts: [context],
    step: "execute",
    slot,
    signal: claim.signal,
    cwd: lease?.workspace.cwd ?? worker.options.cwd,
    onStart: (run) => context.record({ kind: "run_started", run }),
  };
  if (isCommand(executor)) return runCommand(executor.command, request);

  const { parent } = claim.task;
  const briefing: Briefing = {
    check,
    inWorkspace: lease !== undefined,
    parent: parent ? await claim.list.get(parent) : undefined,
    hasTools: isAgent(executor) && executor.mcpServer !== undefined,
  };
  if (isAgent(executor)) return startAgent(context, executor, briefing, request);
  return runFunction(executor, buildPrompt(claim.task, briefing), request);
}

async function startAgent(
  context: StepContext,
  executor: AgentExecutor,
  basics: Briefing,
  request: RunRequest,
): Promise<AgentState> {
  const { claim, job, synced } = context;
  // Messages to this name are about earlier tasks, or repeat what the prompt is about to say.
  await claim.list.inbox();
  await claim.refresh();
  const { task } = claim;
  const agent = getAgentKey(executor.agent);
  const canResume = job.agent === agent && executor.agent.protocol !== "stream";
  const resume = canResume ? job.sessionId : undefined;
  const briefing = {
    ...basics,
    ...synced,
    feedback: job.feedback,
    unmarked: Object.keys(job.unmarked ?? {}),
  };
  const prompt = resume
    ? buildFollowUp(
        task,
        { ...briefing, feedback: job.feedback ?? { kind: "interrupted" } },
        findUpdates(task, job),
      )
    : buildPrompt(task, briefing);

  async function followUp(answer: string): Promise<string | undefined> {
    await claim.refresh();
    const { suspension, isCompleted } = context.getSituation();
    const isSettled =
      suspension ||
      isCompleted ||
      claim.task.claim?.report ||
      takeLastLine(answer, completionLine) !== undefined;
    if (isSettled || job.counters.followUps) return undefined;
    return buildFollowUp(task, { ...basics, feedback: { kind: "follow_up" } });
  }
  const onStart = (run: string): void =>
    context.record({
      kind: "run_started",
      run,
      agent,
      seen: markSeen(task),
      isNewSession: !resume,
    });
  const priorUsage = resume ? job.sessionUsage : undefined;
  return runAgent(executor, { prompt, resume, priorUsage, followUp }, { ...request, onStart });
}

async function describeRun(
  context: StepContext,
  run: TaskState | undefined,
  wasInterrupted: boolean,
): Promise<JobEvent> {
  const { sessionId, usage } = run?.type === "local_agent" ? run : ({} as Partial<AgentState>);
  const isCutShort = !run || (wasInterrupted && run.status !== "completed");
  const turn: Turn = isCutShort ? { kind: "interrupted" } : await judgeRun(context, run);
  return { kind: "executed", turn, sessionId, usage };
}

/** A command is done when it exits with 0, a function when it returns, an agent when it says so. */
async function judgeRun(context: StepContext, run: TaskState): Promise<Turn> {
  const { worker, claim, job, profile } = context;
  const { task } = claim;
  const agent =
    isAgent(profile.executor) && run.type === "local_agent"
      ? { executor: profile.executor, run }
      : undefined;
  if (agent && wasRefusedAnEdit(agent.executor, agent.run)) {
    const cause = `The agent ${describeRefusals(agent.run)}`;
    return { kind: "failed", failure: { kind: "permission", cause, run: run.id } };
  }
  if (run.status !== "completed") {
    if (agent) return classifyAgentFailure(context, agent.executor, agent.run);
    return { kind: "failed", failure: await describeFailure(context, "execute", run) };
  }
  if (agent?.run.deniedTools?.length) {
    worker.emit({
      kind: "notice",
      message: `The agent on #${task.id} ${describeRefusals(agent.run)}.`,
    });
  }

  const printed =
    run.type === "local_agent"
      ? (run.result ?? "")
      : await readTail(worker.options.runtime, run, resultTailBytes);
  const message = fitToStore(context, printed.trim());
  const report = task.claim?.report;
  if (report === "released") {
    const cause = `The task was given up. ${message}`.trim();
    return { kind: "failed", failure: { kind: "incomplete", cause, run: run.id, isFinal: true } };
  }
  const confirmed = agent ? takeLastLine(printed, completionLine) : printed;
  if (confirmed === undefined && report !== "completed") {
    return { kind: "unconfirmed", message, run: run.id, followedUp: agent?.run.followedUp };
  }
  return {
    kind: "done",
    result: getRecordedResult(task, job) ?? fitToStore(context, confirmed ?? printed),
  };
}
