import { withoutWriteAccess } from "@tasks/agents";
import type { TaskId } from "@tasks/core";
import { getMessage, WorkError } from "../errors.js";
import type { AgentExecutor } from "../executor.js";
import { storePlan } from "../planner/plan-tasks.js";
import { buildCorrection, buildPlanPrompt } from "../prompts/planner.js";
import { type Proposal, readPlan } from "../prompts/read-plan.js";
import { classifyAgentFailure, runAgent } from "../runs/agent.js";
import type { RunTask } from "../runs/run-step.js";
import { onBranch } from "../scheduling/context.js";
import { type FollowContext, getLabels } from "./context.js";

const maxAnswers = 3;

/**
 * Gives an issue's plan its subtasks. Nobody watches this planner, so it runs like any turn of the
 * worker: in a slot, a workspace and the sandbox, and within the budget.
 */
export async function planIssue(
  context: FollowContext,
  id: TaskId,
  signal: AbortSignal,
): Promise<void> {
  const { list, worker, notice, warn } = context;
  const permit = await worker.slots.acquire();
  try {
    const proposal = await propose(context, id, signal).finally(permit);
    const plan = await list.get(id);
    if (!proposal || signal.aborted || !plan || plan.subtasks.length > 0) return;
    const tasks = proposal.plan.map((task) => ({ ...task, labels: getLabels(context) }));
    await storePlan({ list, goal: plan.description, plan: id }, { ...proposal, plan: tasks });
    notice(`The plan #${id} has ${tasks.length} ${tasks.length === 1 ? "task" : "tasks"}.`);
  } catch (error) {
    if (signal.aborted) return;
    // The question is published, and the cause may be anything that a program printed.
    warn(`#${id} could not be planned. ${getMessage(error)}`);
    const task = await list.ask(id, "The agent could not plan this. Answer to have it try again.");
    worker.shared.emit({ kind: "question", task });
  }
}

/** Undefined if a limit of the agent's or the worker's is in the way. */
async function propose(
  { list, worker }: FollowContext,
  id: TaskId,
  signal: AbortSignal,
): Promise<Proposal | undefined> {
  const task = await list.get(id);
  if (!task || worker.getTurnLimit()) return undefined;
  const destination = await worker.branches.open(task);
  if ("refusal" in destination || !destination.isolation)
    throw new WorkError("branch_unavailable", "refusal" in destination ? destination.refusal : "");
  const { isolation } = destination;
  const { shared } = onBranch(worker, isolation);
  const { agent } = worker.options.executor as AgentExecutor;
  const executor = { agent: withoutWriteAccess(agent, { keepFetch: true }) };
  const notes = task.notes.filter(({ kind }) => kind === undefined || kind === "answer");
  const first = buildPlanPrompt(
    [task.description, ...notes.map(({ text }) => text)].join("\n\n"),
    [],
  );

  const { workspace, release } = await isolation.pool.lendCopy(await isolation.follower.getTip());
  try {
    const tasks: [RunTask] = [{ list, task, attempt: 1 }];
    const request = { tasks, step: "plan", cwd: workspace.cwd, slot: 1, signal } as const;
    for (let prompt = first, answers = 1; ; answers++) {
      const run = await runAgent(shared, executor, { prompt, taskTools: "none" }, request);
      if (run.status !== "completed") {
        if (signal.aborted || shared.agents.reachedCap) return undefined;
        const turn = await classifyAgentFailure(shared, executor, run);
        const { cause } = turn.failure;
        if (turn.kind === "limited" && shared.agents.pause(agent, cause, turn.resetsAt))
          return undefined;
        throw new WorkError("no_work", cause);
      }
      const reading = await readPlan(run.result ?? "");
      if (!("problem" in reading)) return reading;
      if (answers === maxAnswers) throw new WorkError("no_work", reading.problem);
      const answer = `<your-answer>\n${run.result ?? ""}\n</your-answer>`;
      prompt = [first, answer, buildCorrection(reading.problem)].join("\n\n");
    }
  } finally {
    release();
  }
}
