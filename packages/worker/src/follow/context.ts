import type { Task, TaskId, TaskList } from "@tasks/core";
import type { Connection } from "../github/connect.js";
import { type GitHubRecord, readRecord } from "../github/record.js";
import type { PublicText } from "../pull-request/public-text.js";
import { listAllTasks } from "../pull-request/publish.js";
import type { WorkerContext } from "../scheduling/context.js";

/** What following GitHub needs of the worker. */
export interface FollowContext extends Connection {
  worker: WorkerContext;
  list: TaskList;
  text: PublicText;
  signal: AbortSignal;
  /** Tells of something that was seen or done. */
  notice(message: string): void;
  /** Each message is shown once. */
  warn(message: string): void;
  /** Ends the plan's turns that are running. Their work is kept. */
  interrupt(plan: TaskId, reason: string): void;
  /** Whether this worker has found that it cannot do a task. */
  isLeft(id: TaskId): boolean;
  /** Fetches a branch of the repository that takes the pull requests, once for each poll. */
  fetchBase(name: string): Promise<{ name: string; commit?: string }>;
}

/** A plan as the list has it at one moment. */
export interface PlanState {
  plan: Task;
  record: GitHubRecord;
  /** Its other tasks, at any depth. */
  tasks: Task[];
  /** One of its tasks is running, or is about to. */
  isBusy: boolean;
}

export async function readPlanState(
  { list, isLeft }: FollowContext,
  id: TaskId,
): Promise<PlanState | undefined> {
  const all = await listAllTasks(list, { plan: id });
  const plan = all.find((task) => task.id === id);
  if (!plan) return undefined;
  const tasks = all.filter((task) => task !== plan);
  return { plan, record: readRecord(plan), tasks, isBusy: isBusy(all, isLeft) };
}

export function isBusy(tasks: Task[], isLeft: FollowContext["isLeft"]): boolean {
  return tasks.some(
    ({ id, stage }) => ["ready", "in_progress", "abandoned"].includes(stage) && !isLeft(id),
  );
}

/** A worker with `label` takes no task without it. */
export function getLabels({ worker: { options } }: FollowContext): string[] {
  return options.label ? [options.label] : [];
}
