import {
  type Attention,
  addUsage,
  type Status,
  type Task,
  type TaskId,
  type TaskList,
  type Usage,
} from "@tasks/core";
import { type ChangeSize, type IntegrationBranch, measureChanges } from "@tasks/git";
import { hasUnreadableJob, readJob } from "../job/stored-job.js";
import { listTestChanges, type TestChange } from "../job/test-change.js";
import { openBranch, toChange } from "../landing/task-repository.js";
import { listWorkers, type WorkerStatus } from "../worker-status.js";
import { describePlan, type PlanDescription } from "./describe-plan.js";
import { locateWork } from "./locate-work.js";
import { getWork } from "./task-work.js";

export interface LandedTask {
  id: TaskId;
  subject: string;
  commit?: string;
  unchanged?: boolean;
  /** No check ran on its work. */
  withoutCheck?: boolean;
  /** The branch with its work, if it was completed outside the worker and that work never landed. */
  unmerged?: string;
  /** Absent where the commit is not in this repository, and for all but the newest tasks. */
  size?: ChangeSize;
  usage?: Usage;
  plan?: TaskId;
  /** What its agent said of the work, with any warning. */
  result?: string;
}

type Location = Pick<Report, "missing" | "branch" | "isMerged" | "isAhead" | "gitError">;

export interface PlanReport extends PlanDescription, Omit<Location, "branch"> {
  subject: string;
  status: Status;
  /** Its tasks at any depth. */
  completed: TaskId[];
  remaining: TaskId[];
  /** The name to give `git merge`, if the branch is the plan's own and exists. */
  mergeName?: string;
}

export interface Report {
  completed: TaskId[];
  /** Completed tasks whose work is neither on their integration branch nor in the checkout. */
  missing: TaskId[];
  failed: TaskId[];
  /** The tasks that wait for an answer or a review. */
  waiting: TaskId[];
  /** The other unfinished tasks. */
  remaining: TaskId[];
  /** The tasks whose job this version cannot read. */
  unreadable: TaskId[];
  /** Oldest first. */
  landed: LandedTask[];
  /** What the completed tasks, and those that wait for a review, did to the files that judge them. */
  testChanges: TestChange[];
  attention: { id: TaskId; subject: string; kind: Attention; reason?: string }[];
  usage: Usage;
  plans: PlanReport[];
  /** The branch of the work that is on no plan's branch, and whether the checkout has all that work. */
  branch?: string;
  isMerged?: boolean;
  /** The branch has work that the checkout lacks. */
  isAhead?: boolean;
  /** Earlier workers' branches, with work that neither that branch nor the checkout has. */
  otherBranches?: string[];
  /** Why it is not known where the work is, as when the remote cannot be reached. */
  gitError?: string;
  /** The latest worker on this machine. */
  worker?: WorkerStatus;
}

/** Each size costs a diff. */
const maxSizes = 200;

/** Tells what workers have done on a list, from what is stored. `since` is in milliseconds since 1970. */
export async function getReport({
  list,
  cwd,
  since = 0,
}: {
  list: TaskList;
  cwd?: string;
  since?: number;
}): Promise<Report> {
  const { tasks } = await list.list();
  const everDone = tasks
    .filter(({ status, job }) => job && status === "completed")
    .sort((a, b) => Date.parse(a.completedAt ?? "") - Date.parse(b.completedAt ?? ""));
  const done = everDone.filter(({ completedAt = "" }) => Date.parse(completedAt) >= since);
  const unfinished = tasks.filter(({ status }) => status !== "completed");
  const withAttention = (...kinds: (Attention | undefined)[]): TaskId[] =>
    unfinished.filter(({ attention }) => kinds.includes(attention)).map(({ id }) => id);

  // Each plan's branch is looked at by itself, and the rest of the work under the id "".
  const branches = new Map(tasks.flatMap(({ id, branch }) => (branch ? [[id, branch]] : [])));
  const getGroup = (task: Task): TaskId =>
    task.plan && readJob(task)?.place.branch === branches.get(task.plan) ? task.plan : "";
  const { tasks: archived } = await list.list({ archived: true, status: "completed" });
  const groups = new Map<TaskId, Awaited<ReturnType<typeof locate>>>();
  for (const [id, group] of groupBy([...unfinished, ...everDone], getGroup))
    groups.set(id, await locate(group, archived, cwd));
  const locations = [...groups.values()].map(({ location }) => location);
  const byPlan = groupBy(tasks, ({ plan = "" }) => plan);
  const plans = tasks
    .filter(
      (task) =>
        task.branch && (task.status !== "completed" || Date.parse(task.completedAt ?? "") >= since),
    )
    .map((plan) => toPlanReport(plan, byPlan.get(plan.id) ?? [], groups.get(plan.id)?.location));

  const sizes = new Map<TaskId, ChangeSize | undefined>();
  for (const [id, group] of groupBy(done.slice(-maxSizes), getGroup))
    for (const [task, size] of await measure(group, groups.get(id)?.branch)) sizes.set(task, size);

  const landed: LandedTask[] = [];
  for (const task of done) {
    const { id, subject, commit, unchanged, usage, plan } = task;
    const { location = { missing: [] } as Location } = groups.get(getGroup(task)) ?? {};
    const isLost = location.gitError || location.missing.includes(id);
    landed.push({
      id,
      subject,
      commit,
      unchanged,
      withoutCheck: getWork(task)?.hasCheck === false || undefined,
      unmerged: isLost ? getWork(task)?.unmergedBranch : undefined,
      size: sizes.get(id),
      usage,
      plan,
      result: getWork(task)?.agentResult,
    });
  }
  return {
    ...groups.get("")?.location,
    missing: locations.flatMap(({ missing }) => missing),
    gitError: locations.find(({ gitError }) => gitError)?.gitError,
    plans,
    completed: done.map(({ id }) => id),
    failed: withAttention("failed"),
    waiting: withAttention("question", "review"),
    remaining: withAttention(undefined, "hold", "abandoned"),
    unreadable: tasks.filter(hasUnreadableJob).map(({ id }) => id),
    landed,
    testChanges: listTestChanges([
      ...done,
      ...unfinished.filter(({ attention }) => attention === "review"),
    ]),
    attention: unfinished.flatMap(({ id, subject, attention, hold }) =>
      attention ? { id, subject, kind: attention, reason: hold } : [],
    ),
    usage: [...done, ...unfinished].reduce((sum, { usage }) => addUsage(sum, usage), addUsage()),
    worker: listWorkers(list)[0],
  };
}

/** Opens the latest branch of these tasks, and finds where the work of the completed ones is. */
async function locate(
  tasks: Task[],
  archived: Task[],
  cwd?: string,
): Promise<{ branch?: IntegrationBranch; location: Location }> {
  const place = tasks.map((task) => readJob(task)?.place).findLast((each) => each?.branch);
  if (!place?.branch) return { location: { missing: [] } };
  try {
    const branch = await openBranch({ ...place, branch: place.branch }, cwd);
    const completed = tasks.filter(({ status }) => status === "completed");
    return { branch, location: await locateWork(branch, completed, archived) };
  } catch (error) {
    // The report is worth having even where the repository or the remote cannot be reached.
    return { location: { missing: [], branch: place.branch, gitError: (error as Error).message } };
  }
}

function toPlanReport(plan: Task, tasks: Task[], location: Location = { missing: [] }): PlanReport {
  const { branch: mergeName, ...where } = location;
  const listIds = (isCompleted: boolean): TaskId[] =>
    tasks.flatMap(({ id, status }) =>
      id !== plan.id && (status === "completed") === isCompleted ? id : [],
    );
  return {
    ...{ ...describePlan(plan, tasks), subject: plan.subject, status: plan.status },
    ...{ completed: listIds(true), remaining: listIds(false), mergeName, ...where },
  };
}

function groupBy(tasks: Task[], getKey: (task: Task) => string): Map<string, Task[]> {
  const groups = new Map<string, Task[]>();
  for (const task of tasks) {
    const key = getKey(task);
    groups.get(key)?.push(task) ?? groups.set(key, [task]);
  }
  return groups;
}

async function measure(
  tasks: Task[],
  branch: IntegrationBranch | undefined,
): Promise<[TaskId, ChangeSize | undefined][]> {
  if (!branch) return [];
  const changes = tasks.flatMap((task) => {
    const job = readJob(task);
    return job?.phase === "done" && job.landing ? { id: task.id, ...toChange(job.landing) } : [];
  });
  const sizes = await measureChanges(branch.repository, changes);
  return changes.map(({ id }, at) => [id, sizes[at]]);
}
