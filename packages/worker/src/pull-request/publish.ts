import type { Task, TaskId, TaskList, TaskQuery } from "@tasks/core";
import { BranchBase, type IntegrationBranch } from "@tasks/git";
import { createPull, listPulls, markReady, type Pull, updatePull } from "@tasks/github";
import { WorkError } from "../errors.js";
import type { Connection } from "../github/connect.js";
import { type GitHubRecord, readRecord, saveRecord, toPullRecord } from "../github/record.js";
import { recordPulls } from "../github/refresh.js";
import { readJob } from "../job/stored-job.js";
import { findCarriedTasks } from "../landing/task-presence.js";
import { type Contents, formatPullBody, formatPullTitle } from "./description.js";
import { replayOnForcedPush } from "./forced-push.js";
import { PublicText } from "./public-text.js";
import { findUnpushedCommits, pushBranch, type UnpushedCommit } from "./push.js";

export interface PullRequest {
  url: string;
  /** `merged`: an earlier pull request has all of the branch, so nothing was done. */
  outcome: "created" | "updated" | "unchanged" | "merged";
  /** The tasks whose work it has. */
  tasks: TaskId[];
  isDraft?: boolean;
}

export interface PublishOptions {
  list: TaskList;
  /** The branch to merge into. Default: that of the open pull request, or the remote's default branch. */
  base?: string;
  /** Applies only to a new pull request. That of an unfinished plan is a draft in any case. */
  draft?: boolean;
  /** Whether to publish commits of the user's own that the branch is built on. Default: no. */
  confirm?(commits: UnpushedCommit[]): Promise<boolean>;
}

interface Publication extends PublishOptions {
  connection: Connection;
  branch: IntegrationBranch;
  plan?: Task;
  /** For a worker. It opens none after these earlier ones, and merges nothing that no check has seen. */
  unattended?: { isFinal(earlier: Pull[]): boolean };
}

/** Pushes a branch, and opens or updates its pull request. It is safe to repeat. */
export async function publish(publication: Publication): Promise<PullRequest> {
  const { list, connection, branch, plan, unattended } = publication;
  const { remote, github, getHead } = connection;
  const { name } = branch;
  const pulls = await listPulls(github, getHead(name));
  const record = new BranchBase(branch);
  await recordPulls(record, remote, pulls);
  const open = pulls.find(({ state }) => state === "open");
  let tip = await branch.findTip();
  const merged = pulls.find(({ merged_at, head }) => merged_at && (!tip || head.sha === tip));
  if (merged && !open) return { url: merged.html_url, outcome: "merged", tasks: [] };
  if (!open && unattended?.isFinal(pulls))
    throw new WorkError("no_work", `The pull request of ${name} has been closed.`);
  const tasks = await listAllTasks(list, { plan: plan?.id });
  const landed = listLanded(tasks);
  if (!tip) {
    const machine = landed.map(readJob).at(-1)?.place.machine;
    refuse(`The branch ${name} has been deleted, or is on the machine ${machine}.`);
  }

  const defaultBranch = await remote.getDefaultBranch();
  const base = publication.base ?? open?.base.ref ?? defaultBranch;
  if (name === base || name === defaultBranch)
    refuse(`The work is on ${name} itself. A pull request needs a branch of its own.`);
  const [baseTip] = await remote.upstream.fetchBranches([base]);
  if (!baseTip) refuse(`The remote ${remote.upstream.name} has no branch named "${base}".`);
  const [theirs] = await remote.fetchBranches([name]);
  const replayed =
    open && theirs && (await replayOnForcedPush(record, remote, { tip, theirs, base: baseTip }));
  if (replayed) {
    if (unattended)
      refuse(`Someone has just rewritten ${name} on ${remote.name}, so nothing was pushed.`);
    await branch.kept.keepOldTip(tip);
    if (!(await branch.advance(tip, replayed))) return publish(publication);
    tip = replayed;
  }
  const [first, ...rest] = await findCarriedTasks(branch, landed, tip, baseTip);
  // A reviewer's squash may leave no trace of the tasks, and a merge of the base is pushed all the same.
  if (!first && !(open && unattended))
    throw new WorkError("no_work", `${base} already has every task that is on ${name}.`);
  const known = theirs ? [baseTip, theirs] : [baseTip];
  const unpushed = await findUnpushedCommits(branch, remote, landed, tip, known);
  if (unpushed.length > 0 && !(await publication.confirm?.(unpushed))) {
    const lines = unpushed.slice(-20).map(({ commit, title }) => `${commit.slice(0, 8)} ${title}`);
    const problem = `Nothing was pushed, since ${name} has commits of your own that ${remote.name} lacks:`;
    const advice = `Push them first, or publish them with tasks pr ${plan ? `${plan.id} ` : ""}--yes.`;
    refuse([problem, ...lines, advice].join("\n"));
  }
  await record.setPullRequest({ remote: remote.name, head: tip });
  if (theirs !== tip)
    await pushBranch(branch, remote, tip, !open ? "replace" : unattended ? "refuse" : "merge");
  await record.recordPublished(tip);
  if (!first) return { url: open?.html_url ?? "", outcome: "unchanged", tasks: [] };

  const contents: Contents = {
    carried: [first, ...rest],
    plan: plan && { task: plan, tasks: tasks.filter(({ id }) => id !== plan.id) },
  };
  const { pull, isChanged } = await describe(publication, contents, base, open);
  return {
    url: pull.html_url,
    outcome: !open ? "created" : isChanged || open.head.sha !== tip ? "updated" : "unchanged",
    tasks: contents.carried.map(({ id }) => id),
    isDraft: pull.draft || undefined,
  };
}

/** Opens the pull request, or brings its text and its state up to date. */
async function describe(
  { list, connection: { github, getHead }, branch, plan, draft = false }: Publication,
  contents: Contents,
  base: string,
  open: Pull | undefined,
): Promise<{ pull: Pull; isChanged: boolean }> {
  const stored = plan ? readRecord(plan) : {};
  const save = async (fields: GitHubRecord): Promise<void> =>
    plan && saveRecord(list, plan.id, fields);
  const text = new PublicText(list, branch.repository.root);
  const title = await formatPullTitle(contents, text, open?.title, stored.title);
  const body = await formatPullBody(contents, text, github.url, open?.body ?? undefined);
  const isUnfinished = plan !== undefined && plan.status !== "completed";
  if (!open) {
    // First, so that a crash cannot leave a draft that seems to be a person's choice.
    await save({ title, isEarlyDraft: (isUnfinished && !draft) || undefined });
    const fields = { title, body, base, draft: draft || (isUnfinished && "if_possible") } as const;
    const pull = await createPull(github, getHead(branch.name), fields);
    await save({ pull: toPullRecord(pull) });
    return { pull, isChanged: true };
  }
  const isSame = title === open.title && body === open.body && base === open.base.ref;
  const pull = isSame ? open : await updatePull(github, open, { title, body, base });
  const isReady = Boolean(stored.isEarlyDraft && !isUnfinished && pull.draft);
  await save({ pull: toPullRecord(pull), ...(title !== open.title && { title }) });
  if (isReady) await markReady(github, pull);
  if (!isUnfinished) await save({ isEarlyDraft: undefined });
  return { pull: { ...pull, draft: pull.draft && !isReady }, isChanged: !isSame || isReady };
}

/** With those in the archive. */
export async function listAllTasks(list: TaskList, query: TaskQuery = {}): Promise<Task[]> {
  const pages = [await list.list({ ...query, archived: true }), await list.list(query)];
  return pages.flatMap(({ tasks }) => tasks);
}

/** The tasks whose work landed on a branch, oldest first. */
export function listLanded(tasks: Task[]): Task[] {
  return tasks
    .filter((task) => task.status === "completed" && task.commit && readJob(task)?.place.branch)
    .sort((a, b) => Date.parse(a.completedAt ?? "") - Date.parse(b.completedAt ?? ""));
}

export function refuse(message: string): never {
  throw new WorkError("pull_request_failed", message);
}
