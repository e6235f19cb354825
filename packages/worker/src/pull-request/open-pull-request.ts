import type { Task, TaskId, TaskList } from "@tasks/core";
import { BranchBase, Remote } from "@tasks/git";
import { createPull, listPulls, updatePull } from "@tasks/github";
import { WorkError } from "../errors.js";
import { readJob } from "../job/stored-job.js";
import { findCarriedTasks } from "../landing/task-presence.js";
import { openBranch } from "../landing/task-repository.js";
import { connect } from "./connect.js";
import { formatPullBody, formatPullTitle } from "./description.js";
import { findUnpushedCommits, pushBranch, type UnpushedCommit } from "./push.js";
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
  /** Whether to publish commits of the user's own that the branch is built on. Default: no. */
  confirm?(commits: UnpushedCommit[]): Promise<boolean>;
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
  const { github, getHead } = await connect(await remote.useChosenUpstream());
  const pulls = await listPulls(github, getHead(name));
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
  const [baseTip] = await remote.upstream.fetchBranches([base]);
  if (!baseTip) refuse(`The remote ${remote.upstream.name} has no branch named "${base}".`);
  const [first, ...rest] = await findCarriedTasks(branch, landed, tip, baseTip);
  if (!first) throw new WorkError("no_work", `${base} already has every task that is on ${name}.`);
  const tasks: [Task, ...Task[]] = [first, ...rest];
  const known = [
    baseTip,
    ...(await remote.fetchBranches([name])).flatMap((commit) => commit ?? []),
  ];
  const unpushed = await findUnpushedCommits(branch, remote, landed, tip, known);
  if (unpushed.length > 0 && !(await options.confirm?.(unpushed))) {
    const lines = unpushed.slice(-20).map(({ commit, title }) => `${commit.slice(0, 8)} ${title}`);
    const problem = `Nothing was pushed, since ${name} has commits of your own that ${remote.name} lacks:`;
    refuse([problem, ...lines, "Push them first, or publish them with tasks pr --yes."].join("\n"));
  }
  await record.setPullRequest({ remote: remote.name, head: tip });
  await pushBranch(branch, remote, tip, open !== undefined);

  const ids = tasks.map(({ id }) => id);
  const title = formatPullTitle(tasks, open?.title);
  const body = formatPullBody(tasks, github.url, open?.body ?? undefined);
  if (open) {
    const isSame = title === open.title && body === open.body && base === open.base.ref;
    if (!isSame) await updatePull(github, open, { title, body, base });
    const outcome = isSame && open.head.sha === tip ? "unchanged" : "updated";
    return { url: open.html_url, outcome, tasks: ids };
  }
  const created = await createPull(github, getHead(name), { title, body, base, draft });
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

function refuse(message: string): never {
  throw new WorkError("pull_request_failed", message);
}
