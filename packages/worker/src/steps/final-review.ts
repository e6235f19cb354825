import { withoutWriteAccess } from "@tasks/agents";
import type { AgentState } from "@tasks/runtime";
import { type AgentExecutor, isAgent } from "../executor.js";
import { redactSecrets } from "../guard/secrets.js";
import type { FinalOutcome } from "../job/events.js";
import type { JobIn } from "../job/job.js";
import { markSeen } from "../job/unseen.js";
import { readPlanDiff } from "../landing/plan-diff.js";
import { buildFinalReviewPrompt, readFinalVerdict } from "../prompts/final-review.js";
import { classifyAgentFailure, runAgent, wasEndedByCap } from "../runs/agent.js";
import { fitToStore } from "../runs/run-output.js";
import type { RunTask } from "../runs/run-step.js";
import { readPlanContext } from "./briefing.js";
import type { IsolatedContext, Progressing } from "./context.js";

/** The goal is given whole, and the diff gets what is left, since the files can be read instead. */
const maxGoalAndDiffBytes = 170_000;
const minDiffBytes = 20_000;

/** Has a new session compare a plan's goal with its whole change, in a copy that is then thrown away. */
export async function* reviewPlan(
  job: JobIn<"final_review">,
  context: IsolatedContext,
): Progressing {
  const { runtime, claim, profile, slot, isolation } = context;
  const planContext = await readPlanContext(claim.list, claim.task);
  if (job.run || !job.work || !planContext || !isAgent(profile.executor)) {
    const run = job.run ? await runtime.get(job.run) : undefined;
    const usage = run?.type === "local_agent" ? run.usage : undefined;
    return { kind: "final_reviewed", outcome: { kind: "interrupted" }, usage };
  }
  const { head } = job.work;
  const executor: AgentExecutor = { agent: withoutWriteAccess(profile.executor.agent) };
  const maxDiffBytes = Math.max(
    minDiffBytes,
    maxGoalAndDiffBytes - Buffer.byteLength(planContext.plan.description),
  );
  const change = await readPlanDiff(isolation.branch, planContext.tasks, head, maxDiffBytes);
  const prompt = buildFinalReviewPrompt(planContext, change, profile.check);
  const { workspace, release } = await isolation.pool.lendCopy(head);
  try {
    const id = runtime.newId("local_agent");
    const seen = { ...markSeen(planContext.plan), owner: claim.task.owner };
    yield { kind: "review_started", run: id, seen };
    const request = {
      id,
      tasks: [claim] as [RunTask],
      cwd: workspace.cwd,
      slot,
      signal: claim.signal,
    };
    const run = await runAgent(
      context,
      executor,
      { prompt, taskTools: "none" },
      { ...request, step: "review" },
    );
    return {
      kind: "final_reviewed",
      outcome: await readOutcome(context, executor, run),
      usage: run.usage,
    };
  } finally {
    release();
  }
}

async function readOutcome(
  context: IsolatedContext,
  executor: AgentExecutor,
  run: AgentState,
): Promise<FinalOutcome> {
  if (run.status !== "completed") {
    if (context.claim.signal.aborted || wasEndedByCap(context.agents, run))
      return { kind: "interrupted" };
    const turn = await classifyAgentFailure(context, executor, run);
    return turn.kind === "limited" ? turn : { kind: "failed", failure: turn.failure };
  }
  const verdict = await readFinalVerdict(await redactSecrets(run.result ?? ""));
  if (verdict.kind === "gaps") return verdict;
  if (verdict.kind === "goal_met")
    return { ...verdict, summary: fitToStore(context, verdict.summary) };
  const cause = fitToStore(context, `The final review gave no verdict. ${verdict.text}`.trim());
  return { kind: "failed", failure: { kind: "review", cause, run: run.id } };
}
