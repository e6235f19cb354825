import { mkdir, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import { clip, type Task, type TaskList, type Usage } from "@tasks/core";
import { gitLocationVariables, Repository, Workspace } from "@tasks/git";
import { type Agent, hasPermissions, type Runtime } from "@tasks/runtime";
import { WorkError } from "../errors.js";
import { assertCanStart } from "../executors/executor.js";
import { buildPlanPrompt, buildRevision } from "./prompt.js";
import type { Proposal } from "./read-plan.js";
import { type PlanEvent, PlanSession } from "./session.js";

export type { PlanEvent, Proposal };

export interface PlanOptions {
  list: TaskList;
  runtime: Runtime;
  /** Of its `allow`, only `fetch` applies. */
  agent: Agent;
  /** A sentence, or a whole document. */
  goal: string;
  /** Decides on each valid proposal. Only `accept` stores anything. */
  review(proposal: Proposal): Promise<"accept" | "drop" | { changes: string }>;
  cwd?: string;
  /** Stops the agent. The call then rejects with the signal's reason. */
  signal?: AbortSignal;
  onEvent?: (event: PlanEvent) => void;
}

export interface PlanResult {
  /** The last proposal. */
  proposal: Proposal;
  /** The tasks that were stored: none if the proposal was dropped. */
  created: Task[];
  usage: Usage;
}

/** Has an agent read the repository and propose tasks for a goal, and stores them once accepted. */
export async function planTasks(options: PlanOptions): Promise<PlanResult> {
  const { list, goal, review, signal, cwd = process.cwd() } = options;
  if (!goal.trim()) throw new WorkError("invalid_input", "The goal is blank.");
  const agent = restrict(options.agent);
  assertCanStart({ agent }, cwd);
  const unfinished = (await list.list()).tasks.filter(({ status }) => status !== "completed");

  const scratch = await mkdtemp(path.join(tmpdir(), "tasks-plan-"));
  try {
    const place = mayEdit(agent)
      ? { cwd: await copyProject(cwd, scratch, options), projectRoot: cwd }
      : { cwd };
    const spec = {
      ...place,
      agent,
      description: `Plan: ${clip(goal, 200)}`,
      env: getEnvironment(scratch),
      // A project's settings name the list for Claude Code, over any variable of ours.
      disallowedTools: ["TaskCreate", "TaskUpdate", "mcp__tasks"],
    };
    const session = new PlanSession({ ...options, spec });
    for (let prompt = buildPlanPrompt(goal, unfinished); ; ) {
      const proposal = await session.propose(prompt);
      const decision = await review(proposal);
      signal?.throwIfAborted();
      if (typeof decision === "object") prompt = buildRevision(decision.changes);
      else {
        const created = decision === "accept" ? await list.plan(proposal.plan) : [];
        return { proposal, created, usage: session.usage };
      }
    }
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

function restrict(agent: Agent): Agent {
  if (agent.protocol === "stream") return agent;
  const mayFetch = agent.allow?.some((kind) => kind === "fetch" || kind === "all");
  return { ...agent, allow: mayFetch ? ["fetch"] : [] };
}

/** An ACP agent need not ask, and an agent's own permission flag replaces the preset's restrictions. */
function mayEdit(agent: Agent): boolean {
  if (agent.protocol === "stream") return false;
  return agent.protocol === "acp" || hasPermissions({ ...agent, allow: [] });
}

/** The user may have given the agent task tools. These variables keep them off the user's list. */
function getEnvironment(scratch: string): NodeJS.ProcessEnv {
  const removed = [
    ...gitLocationVariables,
    "TASKS_DATABASE_URL",
    "CLAUDE_CODE_TASK_LIST_ID",
    "CLAUDE_CODE_TEAM_NAME",
  ];
  return {
    ...Object.fromEntries(removed.map((name) => [name, undefined])),
    TASKS_DIR: path.join(scratch, "lists"),
    TASKS_INSIDE_RUN: "1",
  };
}

/** A folder for an agent that cannot be stopped from editing. Whatever it does there is discarded. */
async function copyProject(
  cwd: string,
  scratch: string,
  { onEvent }: PlanOptions,
): Promise<string> {
  const folder = path.join(scratch, "project");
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
    return folder;
  }
  const workspace = new Workspace(repository, folder);
  await workspace.reset("plan", head);
  return workspace.cwd;
}
