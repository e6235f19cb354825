import { findMissingPermission, getAgentKey, getAgentTraits } from "@tasks/agents";
import type { AgentState, TaskState } from "@tasks/runtime";
import { hasPreparation } from "../checks/prepare.js";
import { isAgent, isCommand } from "../executor.js";
import type { JobEvent } from "../job/events.js";
import type { JobIn, Turn } from "../job/job.js";
import { getRecordedResult, markSeen } from "../job/unseen.js";
import { markPlanSeen } from "../prompts/plan.js";
import { buildFollowUp, buildPrompt, completionLine, takeLastLine } from "../prompts/prompt.js";
import {
  classifyAgentFailure,
  describeRefusals,
  runAgent,
  wasEndedByCap,
  wasRefusedAnEdit,
} from "../runs/agent.js";
import { runFunction } from "../runs/function.js";
import { describeFailure, fitToStore, readTail } from "../runs/run-output.js";
import { type RunTask, runCommand } from "../runs/run-step.js";
import { createBriefing } from "./briefing.js";
import { findWorkspace, type Progressing, type StepContext } from "./context.js";

type Job = JobIn<"execute">;

/** Gives the task to its executor for one turn, or reads how a dead worker's turn ended. */
export async function* execute(job: Job, context: StepContext): Progressing {
  const { runtime, claim, profile, slot } = context;
  if (job.run) return toExecutedEvent(job, context, await runtime.get(job.run), true);
  const workspace = findWorkspace(context);
  if (context.isolation && !workspace) return { kind: "workspace_lost" };
  if (workspace?.needsPreparation && !workspace.hasUnsavedWork && hasPreparation(context))
    return { kind: "unprepared" };

  const { executor } = profile;
  if (isAgent(executor)) {
    // Messages to this name are about earlier tasks, or repeat what the prompt is about to say.
    await claim.list.inbox();
    await claim.refresh();
  }
  const { task } = claim;
  const agent = isAgent(executor) ? getAgentKey(executor.agent) : undefined;
  const canResume =
    isAgent(executor) && getAgentTraits(executor.agent).canResume && job.session?.agent === agent;
  const resume = canResume ? job.session?.id : undefined;
  const id = runtime.newId(isCommand(executor) ? "local_bash" : "local_agent");
  const briefing = isCommand(executor) ? undefined : await createBriefing(job, context);
  const plan = briefing?.planContext && markPlanSeen(briefing.planContext);
  let prompt = "";
  if (briefing && resume) prompt = buildFollowUp(task, briefing, job.unreadSince ?? job.seen);
  else if (briefing)
    prompt = buildPrompt(task, agent ? briefing : { ...briefing, feedback: undefined });
  claim.signal.throwIfAborted();
  yield {
    kind: "turn_started",
    run: id,
    seen: { ...markSeen(task), owner: task.owner, plan },
    newSession: agent && !resume ? { agent } : undefined,
  };

  const cwd = workspace?.cwd ?? context.cwd;
  const request = {
    id,
    tasks: [claim] as [RunTask],
    step: "execute",
    cwd,
    slot,
    signal: claim.signal,
  } as const;
  let run: TaskState;
  if (isCommand(executor)) run = await runCommand(context, executor.command, request);
  else if (!isAgent(executor)) run = await runFunction(context, executor, prompt, request);
  else {
    const priorUsage = resume ? job.session?.usage : undefined;
    run = await runAgent(context, executor, { prompt, resume, priorUsage }, request);
  }
  await claim.refresh();
  return toExecutedEvent(job, context, run, claim.signal.aborted);
}

async function toExecutedEvent(
  job: Job,
  context: StepContext,
  run: TaskState | undefined,
  wasInterrupted: boolean,
): Promise<JobEvent> {
  const { sessionId, usage } = run?.type === "local_agent" ? run : ({} as Partial<AgentState>);
  const isCutShort = !run || (wasInterrupted && run.status !== "completed");
  const turn: Turn = isCutShort ? { kind: "interrupted" } : await judgeRun(job, context, run);
  return { kind: "executed", turn, sessionId, usage };
}

/** A command is done when it exits with 0, a function when it returns, an agent when it says so. */
async function judgeRun(job: Job, context: StepContext, run: TaskState): Promise<Turn> {
  const { runtime, claim, profile, emit } = context;
  const { task } = claim;
  const agent =
    isAgent(profile.executor) && run.type === "local_agent"
      ? { executor: profile.executor, run }
      : undefined;
  for (const tool of agent?.run.deniedTools ?? []) {
    const allow = agent && findMissingPermission(agent.executor.agent, tool);
    const tasks = [...new Set(context.refusals.get(tool)?.tasks).add(task.id)];
    context.refusals.set(tool, { tool, allow, tasks });
  }
  if (agent && wasRefusedAnEdit(agent.executor, agent.run)) {
    const cause = `The agent ${describeRefusals(agent.run)}`;
    return { kind: "failed", failure: { kind: "permission", cause, run: run.id } };
  }
  if (wasEndedByCap(context.agents, run)) return { kind: "interrupted", atCap: true };
  if (run.status !== "completed") {
    if (agent) return classifyAgentFailure(context, agent.executor, agent.run);
    return { kind: "failed", failure: await describeFailure(context, "execute", run) };
  }
  if (agent?.run.deniedTools?.length)
    emit({ kind: "notice", message: `The agent on #${task.id} ${describeRefusals(agent.run)}.` });

  const printed =
    run.type === "local_agent"
      ? (run.result ?? "")
      : await readTail(runtime, run, ` from run ${run.id}`);
  const message = fitToStore(context, printed.trim());
  const report = task.claim?.report;
  if (report === "released") {
    const cause = `The task was given up. ${message}`.trim();
    return { kind: "failed", failure: { kind: "incomplete", cause, run: run.id, isFinal: true } };
  }
  const confirmed = agent ? takeLastLine(printed, completionLine) : printed;
  if (confirmed === undefined && report !== "completed")
    return { kind: "unconfirmed", message, run: run.id };
  // A repair that completes the task by a call, and gives no result there, has nothing to add.
  const keepsResult = report === "completed" && job.resultSoFar !== undefined;
  const answer = keepsResult ? "" : fitToStore(context, confirmed ?? printed);
  return { kind: "done", result: getRecordedResult(task, job) ?? answer };
}
