import { singleLine, type Task, type TaskList, type TaskRef, toTaskId } from "@tasks/core";
import { type IntegrationBranch, Remote } from "@tasks/git";
import { WorkError } from "../errors.js";
import { connect } from "../github/connect.js";
import { readRecord } from "../github/record.js";
import type { Job } from "../job/job.js";
import { readJob } from "../job/stored-job.js";
import { findCarriedTasks } from "../landing/task-presence.js";
import { openBranch } from "../landing/task-repository.js";
import {
  listAllTasks,
  listLanded,
  type PublishOptions,
  type PullRequest,
  publish,
  refuse,
} from "./publish.js";

interface PullRequestOptions extends PublishOptions {
  /** Default: the one plan, or the list's own branch, that has work to publish. */
  plan?: TaskRef;
  /** Default: the remote that the worker used, or `origin`. */
  remote?: string;
  /** A folder in this machine's clone. Default: the current one. */
  cwd?: string;
}

/** A branch that work has landed on. */
interface Target {
  plan?: Task;
  place: Job["place"] & { branch: string };
  landed: Task[];
}

/** Pushes a plan's branch or the list's, and opens or updates its pull request. It is safe to repeat. */
export async function openPullRequest(options: PullRequestOptions): Promise<PullRequest> {
  const { list, cwd } = options;
  if (list.settings.insideRun) refuse("Only a person can open a pull request.");
  const { plan, place } = await chooseTarget(options);
  const branch = await openBranch(place, cwd);
  // Before anything is pushed, so that a gh that is missing or logged out changes nothing.
  const connection = await connect(await openRemote(branch, options));
  return publish({ ...options, connection, branch, plan });
}

async function openRemote(
  branch: IntegrationBranch,
  { remote: name }: PullRequestOptions,
): Promise<Remote> {
  const remote =
    (name === undefined && branch.remote) ||
    (await Remote.open(branch.repository, name ?? "origin"));
  return remote.useChosenUpstream();
}

async function chooseTarget(options: PullRequestOptions): Promise<Target> {
  const { list, plan: named } = options;
  if (named !== undefined) {
    const plan = await list.get(named);
    if (!plan?.branch)
      throw new WorkError("invalid_input", `#${toTaskId(named)} is not a plan.`, "plan");
    const landed = listLanded(await listAllTasks(list, { plan: plan.id }));
    if (landed.length > 0) return toTarget(landed, plan);
    throw new WorkError(
      "no_work",
      `No task of this plan has landed. Run tasks work --plan ${plan.id}.`,
    );
  }
  const targets = await listTargets(list);
  const latest = targets.at(-1);
  if (!latest)
    throw new WorkError("no_work", "No task has landed on a branch. Run tasks work --worktree.");
  const unmerged: Target[] = [];
  for (const target of targets.length > 1 ? targets : [])
    if (await hasUnmergedWork(target, options)) unmerged.push(target);
  // Only a plan can be named, so no name means the tasks that are in none.
  const chosen = unmerged.length > 1 ? unmerged.find(({ plan }) => !plan) : (unmerged[0] ?? latest);
  if (chosen) return chosen;
  const choices = unmerged.flatMap(({ plan }) =>
    plan ? `tasks pr ${plan.id}  # ${singleLine(plan.subject)}` : [],
  );
  throw new WorkError(
    "invalid_input",
    ["Several plans have work. Name one:", ...choices].join("\n"),
  );
}

/** Each plan's own branch, and the latest branch of the other tasks. The latest to get work is last. */
async function listTargets(list: TaskList): Promise<Target[]> {
  const tasks = await listAllTasks(list);
  const plans = new Map(tasks.flatMap((task) => (task.branch ? [[task.branch, task]] : [])));
  const groups = new Map<Task | undefined, Task[]>();
  for (const task of listLanded(tasks)) {
    const plan = plans.get(readJob(task)?.place.branch ?? "");
    const group = groups.get(plan) ?? [];
    group.push(task);
    groups.delete(plan);
    groups.set(plan, group);
  }
  return [...groups].map(([plan, landed]) => toTarget(landed, plan));
}

function toTarget(landed: Task[], plan: Task | undefined): Target {
  return { plan, landed, place: readJob(landed.at(-1) as Task)?.place as Target["place"] };
}

async function hasUnmergedWork(
  { plan, place, landed }: Target,
  options: PullRequestOptions,
): Promise<boolean> {
  if (plan && (readRecord(plan).pull?.state ?? "open") !== "open") return false;
  const branch = await openBranch(place, options.cwd);
  const tip = await branch.findTip();
  if (!tip) return false;
  const remote = await openRemote(branch, options);
  const [base] = await remote.upstream.fetchBranches([
    options.base ?? (await remote.getDefaultBranch()),
  ]);
  return !base || (await findCarriedTasks(branch, landed, tip, base)).length > 0;
}
