import type { Task, TaskId, TaskList, TaskWithContext } from "@tasks/core";
import { type Repository, splitOutput } from "@tasks/git";
import { type Job, readJob } from "../job/job.js";
import { formatTitle } from "./commit-messages.js";
import { Remote } from "./remote.js";
import { findTakenLandings, readCommits } from "./taken-work.js";

/** The blockers whose commits are not in `tip`, and whose work the user has not taken either. */
export async function findMissingBlockers(
  list: TaskList,
  repository: Repository,
  tip: string,
  blockers: TaskWithContext["blockerResults"],
): Promise<TaskId[]> {
  const missing: TaskId[] = [];
  const ids = new Set(blockers.map(({ id }) => id));
  for (const id of ids) {
    const blocker = await list.get(id);
    const job = blocker && readJob(blocker);
    if (!blocker || !job?.commit) continue;
    const commit = await repository.resolve(job.commit);
    if (commit && (await repository.isAncestor(commit, tip))) continue;
    if (job.unchanged || job.head === job.base) {
      // A task with no change of its own stands for the work that it waited for.
      for (const earlier of [...blocker.blockedBy, ...blocker.subtasks]) ids.add(earlier);
    } else if (
      !(await isNamedIn(repository, tip, blocker, job)) &&
      !(await wasLeftBehindAsTaken(repository, blocker, job)) &&
      !(await isSquashedInto(list, repository, tip, job))
    ) {
      missing.push(id);
    }
  }
  return missing;
}

/** A rebase or a squash gives the work new commits, whose messages usually still name the task. */
async function isNamedIn(
  repository: Repository,
  revision: string,
  task: Task,
  { base }: Job,
): Promise<boolean> {
  const search = ["-1", "--ignore-missing", "-F", `--grep=${formatTitle(task)}`];
  // An earlier plan may have had a task with the same id and subject.
  const range = [revision, ...(base ? [`^${base}`] : [])];
  return (await repository.git(["rev-list", ...search, ...range, "--"])) !== "";
}

/** When the branch starts again, it carries over everything but the work that the user has taken. */
async function wasLeftBehindAsTaken(
  repository: Repository,
  task: Task,
  job: Job,
): Promise<boolean> {
  const { branch, commit = "" } = job;
  if (!(await repository.resolve(commit))) return false;
  const oldTips = await repository.listBranches(`${branch}-old-*`, `--contains=${commit}`);
  const current = oldTips.length > 0 && (await repository.resolve(`refs/heads/${branch}`));
  return current ? !(await isNamedIn(repository, current, task, job)) : false;
}

/** Compares contents. Later tasks in the same squash may have changed the same lines, so they count too. */
async function isSquashedInto(
  list: TaskList,
  repository: Repository,
  tip: string,
  job: Job,
): Promise<boolean> {
  const { commit = "", branch } = job;
  const { tasks } = await list.list({ status: "completed" });
  const landed = tasks.flatMap((task) => {
    const other = readJob(task);
    return other?.branch === branch ? (other?.commit ?? []) : [];
  });
  if (job.remote !== undefined) {
    const remote = await Remote.openNamedElsewhere(repository, job.remote).catch(() => undefined);
    await remote?.tryFetchCommits(landed);
    await remote?.tryFetchCommits([commit]);
  }
  if (!(await repository.resolve(commit))) return false;

  const newestFirst = ["--ignore-missing", "--ancestry-path", "--topo-order", "--stdin"];
  const later = await repository.git(["rev-list", ...newestFirst], {
    input: [...landed, `^${commit}`].join("\n"),
  });
  const oldTip = splitOutput(later)[0] ?? commit;
  const commits = await readCommits(repository, [oldTip, `^${tip}`], "--first-parent");
  const base = await repository.git(["merge-base", oldTip, tip], { answers: [1] });
  if (!base) return false;
  const landings = commits.map((each) => ({ ...each, base }));
  const taken = await findTakenLandings(repository, landings, [tip], oldTip);
  return [...taken].some(({ id }) => id === commit);
}
