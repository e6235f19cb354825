import { getAgentTraits } from "@tasks/agents";
import type { Task, TaskId, TaskList } from "@tasks/core";
import { commandText } from "@tasks/runtime";
import { listSteps } from "../checks/prepare.js";
import { type Executor, isAgent } from "../executor.js";
import type { JobIn } from "../job/job.js";
import type { PlanContext } from "../prompts/plan.js";
import type { Briefing } from "../prompts/prompt.js";
import { findWorkspace, type StepContext } from "./context.js";
import { listAncestors } from "./parent-work.js";

const maxAncestors = 3;
const maxBeside = 20;

/** Gathers what a prompt says beside the task. */
export async function createBriefing(
  job: JobIn<"execute">,
  context: StepContext,
): Promise<Briefing> {
  const { claim, profile, isolation } = context;
  const { list, task } = claim;
  const { executor, check } = profile;
  const ancestors = (await listAncestors(claim)).filter(({ id }) => id !== task.plan);
  return {
    ...job.promptData,
    planContext: await readPlanContext(list, task),
    ancestors: ancestors.slice(0, maxAncestors).reverse(),
    // A function may be called thousands of times a minute, and this reads the whole list.
    beside: isAgent(executor) ? await listBeside(list, task) : [],
    others: await getTasks(list, job.promptData.conflictingTasks),
    prepared: listSteps(context, findWorkspace(context)).map(({ run }) => commandText(run)),
    check,
    permissions: getPermissions(executor),
    inWorkspace: isolation !== undefined,
    inSandbox: isolation?.pool.sandbox !== undefined,
    hasTools: isAgent(executor) && executor.mcpServer !== undefined,
    hasResult: job.resultSoFar !== undefined,
  };
}

/** Undefined for a task that is in no plan. */
export async function readPlanContext(
  list: TaskList,
  task: Task,
): Promise<PlanContext | undefined> {
  const plan = task.plan === undefined ? undefined : await list.get(task.plan);
  if (!plan) return undefined;
  const { tasks } = await list.list({ plan: plan.id });
  const listed = new Set(tasks.map(({ id }) => id));
  const archived = await getTasks(
    list,
    plan.subtasks.filter((id) => !listed.has(id)),
  );
  return {
    plan,
    tasks: [...archived, ...tasks].filter(({ id }) => id !== plan.id && id !== task.id),
  };
}

async function listBeside(list: TaskList, { id, plan = "" }: Task): Promise<Task[]> {
  const query = { plan, limit: maxBeside + 1 };
  const pages = [await list.list({ ...query, stage: "in_progress" }), await list.ready(query)];
  const tasks = new Map(pages.flatMap((page) => page.tasks.map((task) => [task.id, task])));
  return [...tasks.values()]
    .filter((task) => task.id !== id && task.subtasks.length === 0)
    .slice(0, maxBeside);
}

async function getTasks(list: TaskList, ids: TaskId[] = []): Promise<Task[]> {
  return (await Promise.all(ids.map((id) => list.get(id)))).flatMap((task) => task ?? []);
}

function getPermissions(executor: Executor): Briefing["permissions"] {
  if (!isAgent(executor) || !("allow" in executor.agent)) return undefined;
  const { allow = [] } = executor.agent;
  const has = (kind: string): boolean => allow.includes(kind) || allow.includes("all");
  if (getAgentTraits(executor.agent).isReadOnly || !has("edit")) return undefined;
  return { execute: has("execute"), fetch: has("fetch") };
}
