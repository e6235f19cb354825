import type { Task, TaskId, TaskList } from "@tasks/core";
import { BranchBase, type IntegrationBranch, Remote } from "@tasks/git";
import { WorkError } from "../errors.js";
import { readJob } from "../job/stored-job.js";
import { findCarriedTasks } from "../landing/task-presence.js";
import { openBranch } from "../landing/task-repository.js";
import { formatPullBody, formatPullTitle } from "./description.js";
import { GitHubRepository } from "./github.js";
import { recordPulls } from "./refresh.js";

export interface PullRequest {
  url: string;
  /** `merged`: an earlier pull request has all of the branch, so nothing was done. */
  outcome: "created" | "updated" | "unchanged" | "merged";
  /** The tasks that it lists. */
  tasks: TaskId[];
}

interface PullRequestOptions {
  list: TaskList;
  /** The branch to merge into. Default: that of the open pull request, or the remote's default branch. */
  base?: string;
  /** Applies only to a new pull request. */
  draft?: boolean;
  /** Default: the remote that the worker used, or `origin`. */
  remote?: string;
  /** A folder in this machine's clone. Default: the current one. */
  cwd?: string;
}

/** Pushes the integration branch, and opens or updates its pull request. It is safe to repeat. */
export async function openPullRequest(options: PullRequestOptions): Promise<PullRequest> {
  const { list, draft = false, cwd } = options;
  if (list.settings.insideRun) refuse("Only a person can open a pull request.");
  const landed = await listLandedTasks(list);
  const place = landed.map(readJob).at(-1)?.place;
  if (!place?.branch)
    throw new WorkError("no_work", "No task has landed on a branch. Run tasks work --worktree.");
  const branch = await openBranch({ ...place, branch: place.branch }, cwd);
  const { repository, name } = branch;
  const remote =
    (options.remote === undefined && branch.remote) ||
    (await Remote.open(repository, options.remote ?? "origin"));

  // Before anything is pushed, so that a gh that is missing or logged out changes nothing.
  const github = await GitHubRepository.open(remote);
  const pulls = await github.listPulls(name);
  const record = new BranchBase(branch);
  await recordPulls(record, remote, pulls);
  const open = pulls.find(({ state }) => state === "open");
  const tip = await branch.findTip();
  const merged = pulls.find(({ merged_at, head }) => merged_at && (!tip || head.sha === tip));
  if (merged && !open) return { url: merged.html_url, outcome: "merged", tasks: [] };
  if (!tip) refuse(`The branch ${name} has been deleted, or is on the machine ${place.machine}.`);

  const defaultBranch = await remote.getDefaultBranch();
  const base = options.base ?? open?.base.ref ?? defaultBranch;
  if (name === base || name === defaultBranch)
    refuse(`The work is on ${name} itself. A pull request needs a branch of its own.`);
  const [baseTip] = await remote.fetchBranches([base]);
  if (!baseTip) refuse(`The remote ${remote.name} has no branch named "${base}".`);
  const [first, ...rest] = await findCarriedTasks(branch, landed, tip, baseTip);
  if (!first) throw new WorkError("no_work", `${base} already has every task that is on ${name}.`);
  const tasks: [Task, ...Task[]] = [first, ...rest];
  await record.setPullRequest({ remote: remote.name, head: tip });
  await pushBranch(branch, remote, tip);

  const ids = tasks.map(({ id }) => id);
  const title = formatPullTitle(tasks, open?.title);
  const body = formatPullBody(tasks, github.url, open?.body ?? undefined);
  if (open) {
    const isSame = title === open.title && body === open.body && base === open.base.ref;
    if (!isSame) await github.updatePull(open, { title, body, base });
    const outcome = isSame && open.head.sha === tip ? "unchanged" : "updated";
    return { url: open.html_url, outcome, tasks: ids };
  }
  const created = await github
    .createPull({ title, body, head: name, base, draft })
    // The reply may have been lost, or another machine may have been quicker.
    .catch(async (error: unknown) => {
      const latest = await github.listPulls(name).catch(() => []);
      return latest.find(({ state }) => state === "open") ?? Promise.reject(error);
    });
  return { url: created.html_url, outcome: "created", tasks: ids };
}

/** Oldest first, with those in the archive. */
async function listLandedTasks(list: TaskList): Promise<Task[]> {
  const pages = [await list.list(), await list.list({ archived: true })];
  return pages
    .flatMap(({ tasks }) => tasks)
    .filter((task) => task.status === "completed" && task.commit && readJob(task)?.place.branch)
    .sort((a, b) => Date.parse(a.completedAt ?? "") - Date.parse(b.completedAt ?? ""));
}

/** Replaces the remote's branch only where that is an old tip which this repository has kept. */
async function pushBranch(
  { repository, name }: IntegrationBranch,
  remote: Remote,
  tip: string,
): Promise<void> {
  for (;;) {
    const [theirs] = await remote.fetchBranches([name]);
    if (theirs && (await repository.isAncestor(tip, theirs))) return;
    const isOurs =
      !theirs ||
      (await repository.isAncestor(theirs, tip)) ||
      (await repository.listBranches(`${name}-old-*`, `--contains=${theirs}`)).length > 0;
    if (!isOurs) {
      refuse(
        `${name} on ${remote.name} has commits that yours lacks, so nothing was pushed. ` +
          `Merge ${remote.name}/${name} into ${name}, or delete it there if its work is merged.`,
      );
    }
    if (await remote.moveBranch(name, tip, theirs)) return;
  }
}

function refuse(message: string): never {
  throw new WorkError("pull_request_failed", message);
}
