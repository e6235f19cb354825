import { withoutWriteAccess } from "@tasks/agents";
import { readDiff } from "@tasks/git";
import type { AgentState } from "@tasks/runtime";
import { type AgentExecutor, isAgent } from "../executor.js";
import { redactSecrets } from "../guard/secrets.js";
import type { ReviewOutcome } from "../job/events.js";
import { getJudgedBase, getTestChange, type JobIn } from "../job/job.js";
import { getTestJudge } from "../job/next-phase.js";
import { buildReviewPrompt, takeLastLine, verdictLines } from "../prompts/prompt.js";
import { classifyAgentFailure, runAgent, wasEndedByCap } from "../runs/agent.js";
import { fitToStore } from "../runs/run-output.js";
import type { RunTask } from "../runs/run-step.js";
import type { IsolatedContext, Progressing } from "./context.js";
import { locateHead, readTestDiff } from "./guard.js";

const maxDiffBytes = 200_000;

/** Has a second agent judge the work, in a copy, so that nothing it does can change what lands. */
export async function* review(job: JobIn<"review">, context: IsolatedContext): Progressing {
  const { runtime, claim, profile, slot, isolation } = context;
  // With no reviewer, a change to the tests goes to a new session of the task's own agent.
  const own =
    isAgent(profile.executor) && getTestJudge(job) === "reviewer" ? profile.executor : undefined;
  const reviewer = context.reviewer ?? own;
  const { branch, pool } = isolation;
  const { work } = job;
  if (job.run || !reviewer || !work) {
    const run = job.run ? await runtime.get(job.run) : undefined;
    return {
      kind: "reviewed",
      outcome: { kind: "interrupted" },
      usage: run?.type === "local_agent" ? run.usage : undefined,
    };
  }
  const commit = await locateHead(context, work);
  if (!commit) return { kind: "workspace_lost" };

  const executor: AgentExecutor = { agent: withoutWriteAccess(reviewer.agent) };
  const { diff } = await readDiff(branch.repository, getJudgedBase(work), commit, maxDiffBytes);
  const { failure } = getTestChange(job) ?? {};
  const tests = failure && {
    failure,
    diff: await readTestDiff(context, { ...work, head: commit }),
  };
  const prompt = buildReviewPrompt(claim.task, job.result, diff, tests);
  const { workspace, release } = await pool.lendCopy(commit);
  try {
    const id = runtime.newId("local_agent");
    yield { kind: "review_started", run: id };
    const request = {
      id,
      tasks: [claim] as [RunTask],
      cwd: workspace.cwd,
      slot,
      signal: claim.signal,
    };
    // The project's own settings may give it task tools, and a reviewer must change no task.
    const run = await runAgent(
      context,
      executor,
      { prompt, taskTools: "none" },
      { ...request, step: "review" },
    );
    return {
      kind: "reviewed",
      outcome: await readVerdict(context, executor, run),
      usage: run.usage,
    };
  } finally {
    release();
  }
}

async function readVerdict(
  context: IsolatedContext,
  executor: AgentExecutor,
  run: AgentState,
): Promise<ReviewOutcome> {
  if (run.status !== "completed") {
    if (context.claim.signal.aborted || wasEndedByCap(context.agents, run))
      return { kind: "interrupted" };
    const turn = await classifyAgentFailure(context, executor, run);
    return turn.kind === "limited" ? turn : { kind: "no_verdict", text: turn.failure.cause };
  }
  for (const kind of ["approved", "objected"] as const) {
    const text = takeLastLine(run.result ?? "", verdictLines[kind]);
    if (text !== undefined) return { kind, text: fitToStore(context, await redactSecrets(text)) };
  }
  return { kind: "no_verdict", text: fitToStore(context, run.result ?? "") };
}
