import type { Isolation, StepContext } from "../context.js";
import { classifyAgentFailure, runAgent } from "../executors/agent.js";
import type { AgentExecutor } from "../executors/executor.js";
import { buildReviewPrompt, takeLastLine, verdictLines } from "../executors/prompt.js";
import { fitToStore } from "../executors/runs.js";
import { readDiff } from "../git/diff.js";
import type { JobEvent } from "../job/events.js";

/** Has a second agent judge the work, in a copy, so that nothing it does can change what lands. */
export async function review(context: StepContext, { branch, pool }: Isolation): Promise<JobEvent> {
  const { worker, claim, job, slot } = context;
  const { reviewer, runtime } = worker.options;
  const { base = "", head = "", turn } = job;
  if (job.run || !reviewer) {
    const run = job.run ? await runtime.get(job.run) : undefined;
    return {
      kind: "reviewed",
      verdict: "repeat",
      text: "",
      usage: run?.type === "local_agent" ? run.usage : undefined,
    };
  }

  const executor = {
    agent: reviewer.agent.protocol === "stream" ? reviewer.agent : { ...reviewer.agent, allow: [] },
  } satisfies AgentExecutor;
  const { diff } = await readDiff(branch.repository, base, head, 200_000);
  const prompt = buildReviewPrompt(claim.task, turn?.kind === "done" ? turn.result : "", diff);
  const run = await pool.withCopy(head, ({ cwd }) =>
    runAgent(
      executor,
      // The project's own settings may give it task tools, and a reviewer must change no task.
      { prompt, disallowedTools: ["TaskCreate", "TaskUpdate", "mcp__tasks"] },
      {
        contexts: [context],
        step: "review",
        cwd,
        slot,
        signal: claim.signal,
        onStart: (id) => context.record({ kind: "run_started", run: id }),
      },
    ),
  );

  const event = { kind: "reviewed", usage: run.usage } as const;
  if (run.status !== "completed") {
    const outcome = claim.signal.aborted
      ? undefined
      : await classifyAgentFailure(context, executor, run);
    if (!outcome || !("failure" in outcome)) return { ...event, verdict: "repeat", text: "" };
    const text = outcome.failure.cause;
    if (outcome.kind !== "paused") return { ...event, verdict: "none", text };
    return { ...event, verdict: "paused", text, othersSucceeded: outcome.othersSucceeded };
  }
  for (const verdict of ["approved", "objected"] as const) {
    const text = takeLastLine(run.result ?? "", verdictLines[verdict]);
    if (text !== undefined) return { ...event, verdict, text: fitToStore(context, text) };
  }
  return { ...event, verdict: "none", text: fitToStore(context, run.result ?? "") };
}
