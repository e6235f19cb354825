import { mkdir, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import { agentListVariables, getAgentTraits, withoutWriteAccess } from "@tasks/agents";
import {
  clip,
  singleLine,
  type Task,
  type TaskList,
  type TaskRef,
  toTaskId,
  type Usage,
} from "@tasks/core";
import { gitLocationVariables, Repository, Workspace } from "@tasks/git";
import type { Agent, Runtime } from "@tasks/runtime";
import type { Clock } from "../clock.js";
import { WorkError } from "../errors.js";
import { assertCanStart } from "../executor.js";
import { buildPlanPrompt, buildRevision } from "../prompts/planner.js";
import { nestUnder, type Proposal } from "../prompts/read-plan.js";
import { type PlanEvent, PlanSession } from "./session.js";

export type { PlanEvent, Proposal };

export interface PlanOptions {
  list: TaskList;
  runtime: Runtime;
  /** Of its `allow`, only `fetch` applies. */
  agent: Agent;
  /** A sentence, or a whole document. */
  goal: string;
  /** An existing plan that gets the tasks, in place of a new one. */
  plan?: TaskRef;
  /** Decides on each valid proposal. Only `accept` stores anything. */
  review(proposal: Proposal): Promise<"accept" | "drop" | { changes: string }>;
  cwd?: string;
  /** Stops the agent. The call then rejects with the signal's reason. */
  signal?: AbortSignal;
  onEvent?: (event: PlanEvent) => void;
  clock?: Clock;
}

export interface PlanResult {
  /** The last proposal. */
  proposal: Proposal;
  /** The plan's own task, whose description is the goal. Absent if the proposal was dropped. */
  plan?: Task;
  /** Its subtasks, as they were stored. */
  created: Task[];
  usage: Usage;
}

/** Has an agent read the repository and propose tasks for a goal, and stores them once accepted. */
export async function planTasks(options: PlanOptions): Promise<PlanResult> {
  const { list, goal, review, signal, cwd = process.cwd() } = options;
  if (!goal.trim()) throw new WorkError("invalid_input", "The goal is blank.");
  const agent = withoutWriteAccess(options.agent, { keepFetch: true });
  assertCanStart({ agent }, cwd);
  const unfinished = (await list.list()).tasks.filter(
    ({ id, status }) => status !== "completed" && id !== toTaskId(options.plan),
  );

  const scratch = await mkdtemp(path.join(tmpdir(), "tasks-plan-"));
  let copy: ProjectCopy | undefined;
  try {
    copy = getAgentTraits(agent).mayEditWithoutAsking
      ? await copyProject(cwd, scratch, options)
      : undefined;
    const place = copy ? { cwd: copy.cwd, projectRoot: cwd } : { cwd };
    const spec = {
      ...place,
      agent,
      description: `Plan: ${clip(goal, 200)}`,
      env: getEnvironment(scratch),
      // A project's settings can name the list for an agent, over any variable of ours.
      taskTools: "none" as const,
      labels: { role: "planner" },
    };
    const session = new PlanSession({ ...options, spec });
    for (let prompt = buildPlanPrompt(goal, unfinished); ; ) {
      const proposal = await session.propose(prompt);
      const decision = await review(proposal);
      signal?.throwIfAborted();
      if (typeof decision === "object") prompt = buildRevision(decision.changes);
      else {
        const stored = decision === "accept" ? await storePlan(options, proposal) : { created: [] };
        return { proposal, ...stored, usage: session.usage };
      }
    }
  } finally {
    await copy?.remove?.();
    await rm(scratch, { recursive: true, force: true });
  }
}

export async function storePlan(
  { list, goal, cwd, plan: existing }: Pick<PlanOptions, "list" | "goal" | "cwd" | "plan">,
  { plan: planned, title, assumptions }: Proposal,
): Promise<Pick<PlanResult, "plan" | "created">> {
  const subject =
    title ?? clip(singleLine(goal.trim().split("\n", 1)[0] ?? "").replace(/^#+ /, ""), 100);
  const own = { key: "plan", subject, description: goal, isPlan: true, cwd };
  const tasks = nestUnder(existing ?? own.key, planned);
  const stored = await list.plan(existing === undefined ? [own, ...tasks] : tasks);
  const id = existing ?? (stored[0] as Task).id;
  const note = ["The planner assumed:", ...assumptions.map((each) => `- ${each}`)].join("\n");
  const plan = assumptions.length > 0 ? await list.note(id, note) : await list.get(id);
  return { plan, created: stored.slice(-tasks.length) };
}

/** The user may have given the agent task tools. These variables keep them off the user's list. */
function getEnvironment(scratch: string): NodeJS.ProcessEnv {
  const removed = [...gitLocationVariables, ...agentListVariables, "TASKS_DATABASE_URL"];
  return {
    ...Object.fromEntries(removed.map((name) => [name, undefined])),
    TASKS_DIR: path.join(scratch, "lists"),
    TASKS_INSIDE_RUN: "1",
  };
}

type ProjectCopy = { cwd: string; remove?(): Promise<void> };

/** A folder for an agent that cannot be stopped from editing. Whatever it does there is discarded. */
async function copyProject(
  cwd: string,
  scratch: string,
  { onEvent }: PlanOptions,
): Promise<ProjectCopy> {
  const folder = path.join(scratch, path.basename(scratch));
  const repository = Repository.exists(cwd) ? await Repository.open(cwd) : undefined;
  const head = await repository?.resolve("HEAD");
  const place = head
    ? "a copy of your last commit"
    : "an empty folder, since there is no commit to copy";
  onEvent?.({
    kind: "notice",
    message: `This agent may be able to edit files, so it plans in ${place}.`,
  });
  if (!repository || !head) {
    await mkdir(folder);
    return { cwd: folder };
  }
  const workspace = new Workspace(repository, folder);
  await workspace.reset("plan", head);
  return workspace;
}
