import {
  formatIds,
  type Task,
  type TaskId,
  type TaskList,
  type TaskWithContext,
} from "@tasks/core";
import {
  BranchBase,
  createLandingId,
  findPresent,
  getKeptBranchName,
  getLandingId,
  IntegrationBranch,
  type Landing,
  Remote,
  type Repository,
  readCommit,
} from "@tasks/git";
import { hasChange, hasUnsavedWork, type Job } from "../job/job.js";
import { readJob } from "../job/stored-job.js";
import { describeUncommitted } from "./uncommitted-work.js";

/** A job's work as it stands, whether or not it has landed. Undefined if it changes nothing. */
export function getLanding(job: Job): Landing | undefined {
  if (job.phase === "done" && job.hasLanded) return job.landing;
  const { work, nonce } = job;
  return hasChange(work)
    ? { id: createLandingId(nonce, work.head), commit: work.head, from: work.base }
    : undefined;
}

/**
 * The landing of a job's work in the history of `tip`, if the work is there. A parent's work landed
 * with a subtask, so a squash may prove it only together with the `neighbours` on its branch.
 */
export async function findOwnLanding(
  repository: Repository,
  job: Job,
  tip: string,
  neighbours: Task[] = [],
): Promise<Landing | undefined> {
  const landing = getLanding(job);
  const others = neighbours.flatMap((task) => getTaskLanding(task) ?? []);
  const proof =
    landing && (await findPresent(repository, [landing, ...others], [tip])).get(landing.id);
  const commit = proof && (await readCommit(repository, proof));
  if (!landing || !commit) return undefined;
  // Any other commit that proves it, such as a squash, may hold more than this work.
  return getLandingId(commit) === landing.id ? { id: landing.id, commit: commit.id } : landing;
}

/** The completed tasks whose work is not provably in the history of one of the targets. */
export async function findAbsentTasks(
  repository: Repository | undefined,
  tasks: Task[],
  targets: string[],
): Promise<Task[]> {
  const entries = tasks.flatMap((task) => {
    const landing = getTaskLanding(task);
    return landing ? { task, landing } : [];
  });
  const landings = entries.map(({ landing }) => landing);
  const present = repository ? await findPresent(repository, landings, targets) : new Map();
  return entries.flatMap(({ task, landing }) => (present.has(landing.id) ? [] : task));
}

function getTaskLanding(task: Task): Landing | undefined {
  const job = readJob(task);
  // An update from the base has no work of its own, and a rebuild of the branch drops it.
  if (!job?.place.branch || job.updatesBranch) return undefined;
  return hasUnsavedWork(job)
    ? { id: getUnsavedWorkId(job), commit: "0".repeat(40) }
    : getLanding(job);
}

/** Work that was still in a workspace has no commit. Whoever saves it records a proof under this id. */
export function getUnsavedWorkId({ nonce }: Job): string {
  return createLandingId(nonce, "unsaved");
}

/** The completed tasks on the same branches as these jobs. */
export async function listNeighbours(list: TaskList, jobs: (Job | undefined)[]): Promise<Task[]> {
  const branches = new Set(jobs.map((job) => job?.place.branch));
  const { tasks } = await list.list({ status: "completed" });
  return tasks.filter((task) => branches.has(readJob(task)?.place.branch));
}

/** Those of the completed tasks that have work on the branch at `tip` which `base` lacks. */
export async function findCarriedTasks(
  { repository, name }: IntegrationBranch,
  tasks: Task[],
  tip: string,
  base: string,
): Promise<Task[]> {
  const own = tasks.filter((task) => readJob(task)?.place.branch === name);
  const outsideBase = await findAbsentTasks(repository, own, [base]);
  const missing = new Set(await findAbsentTasks(repository, outsideBase, [tip]));
  return outsideBase.filter((task) => !missing.has(task));
}

/** Says which of the task's blockers and subtasks have work that `commit` lacks, and what to do. Undefined if none has. */
export async function describeMissingBlockers(
  list: TaskList,
  repository: Repository | undefined,
  { blockerResults, subtasks, openSubtasks }: TaskWithContext,
  commit: string,
  signal: AbortSignal | undefined,
): Promise<string | undefined> {
  const targets = [commit];
  const direct = blockerResults.map(({ id }) => id);
  const blockers = await listBlockers(list, [
    ...direct,
    ...subtasks.filter((id) => !openSubtasks.includes(id)),
  ]);
  let absent = await findAbsentTasks(repository, blockers, targets);
  if (absent.length > 0 && repository) {
    // A squash may prove a blocker only together with the tasks that landed after it.
    const neighbours = await listNeighbours(list, absent.map(readJob));
    await fetchLandings(repository, [...absent, ...neighbours], signal);
    const still = await findAbsentTasks(repository, [...absent, ...neighbours], targets);
    const required = new Set((await listBlockers(list, direct)).map(({ id }) => id));
    const missing: Task[] = [];
    for (const task of absent.filter((each) => still.includes(each)))
      if (required.has(task.id) || !(await wasRemovedByPush(repository, task))) missing.push(task);
    absent = missing;
  }
  const [first] = absent;
  if (!first)
    return repository && commit !== "HEAD" ? describeUncommitted(repository, blockers) : undefined;
  const job = readJob(first);
  const kept =
    job?.place.branch && job.work && !hasUnsavedWork(job)
      ? getKeptBranchName(job.place.branch, first.id, job.work.head)
      : "its branch";
  const way =
    job?.phase === "done" && job.hasLanded
      ? `Merge or fetch ${job.place.branch}, share it with --remote, reopen the task`
      : `It was completed without landing. Reopen it with \`tasks update ${first.id} --status pending\`, merge ${kept}`;
  const ids = formatIds(absent.map(({ id }) => id));
  return `The work of ${ids} is not here. ${way}, or start anyway with --ignore-missing-commits`;
}

/** What a reviewer has taken out of a pull request is not lost, and its plan goes on without it. */
async function wasRemovedByPush(repository: Repository, task: Task): Promise<boolean> {
  const { branch = "", remote } = readJob(task)?.place ?? {};
  const name = remote === undefined ? branch : `${remote}/${branch}`;
  const replaced = await new BranchBase(new IntegrationBranch(repository, name)).listReplaced();
  return replaced.length > 0 && (await findAbsentTasks(repository, [task], replaced)).length === 0;
}

/** The blockers, and the tasks whose work they pass on: their subtasks, and the blockers of one that changed nothing. */
async function listBlockers(list: TaskList, direct: TaskId[]): Promise<Task[]> {
  const ids = new Set(direct);
  const blockers: Task[] = [];
  for (const id of ids) {
    const blocker = await list.get(id);
    if (!blocker) continue;
    blockers.push(blocker);
    const job = readJob(blocker);
    const inherited = job?.place.branch && !getLanding(job) ? blocker.blockedBy : [];
    for (const earlier of [...blocker.subtasks, ...inherited]) ids.add(earlier);
  }
  return blockers;
}

/** A remote may still have the commits of a branch that was squashed and deleted. */
export async function fetchLandings(
  repository: Repository,
  tasks: Task[],
  signal?: AbortSignal,
): Promise<void> {
  const jobs = tasks
    .flatMap((task) => readJob(task) ?? [])
    .filter(({ place }) => place.remote !== undefined);
  const commits = jobs.flatMap((job) => (job.phase === "done" && job.landing?.commit) || []);
  const existing = await repository.filterExisting(commits);
  const missing = commits.filter((commit) => !existing.has(commit));
  const name = jobs[0]?.place.remote;
  if (name === undefined || missing.length === 0) return;
  const remote = await Remote.openNamedElsewhere(repository, name, signal).catch(() => undefined);
  await remote?.tryFetchCommits([...new Set(missing)]);
}
