import { toTaskId } from "@tasks/core";
import {
  type Commit,
  findMergeBase,
  GitError,
  getLandingId,
  listChangedFiles,
  readCommits,
  type Workspace,
} from "@tasks/git";
import type { JobEvent } from "../job/events.js";
import { hasChange, type JobIn, type Work } from "../job/job.js";
import { readJob } from "../job/stored-job.js";
import { formatTitle } from "../landing/commit-messages.js";
import { findOwnLanding, listNeighbours } from "../landing/task-presence.js";
import { checkBlockers } from "./blockers.js";
import {
  findWorkspace,
  getTaskBranch,
  type IsolatedContext,
  isIsolated,
  type StepContext,
} from "./context.js";
import { isRebuildElsewhere, pushWork } from "./guard.js";
import { findParentWork, isAncestorRunning } from "./parent-work.js";
import { chooseUpdateStart, type Start } from "./update-branch.js";

type Job = JobIn<"workspace">;

const maxLandedTitles = 30;
const maxListedConflicts = 200;

/** Gives the job a workspace with its work so far and, where it needs that, with what has landed since. */
export async function setUpWorkspace(job: Job, context: StepContext): Promise<JobEvent> {
  if (!isIsolated(context))
    return (
      (await checkBlockers(context, "HEAD")) ?? { kind: "workspace_ready", needsPrepare: true }
    );
  const { claim, isolation } = context;
  const { branch, pool } = isolation;
  // Subtasks are ready as soon as they exist, which is before their parent's turn has ended.
  if (await isAncestorRunning(claim)) return { kind: "ancestor_running" };

  const held = findWorkspace(context);
  // A save would conclude a merge whose conflicts no turn has seen yet.
  if (held?.openMerge && !job.isDone)
    return toReadyEvent(job, context, held, { ...job.work, ...held.openMerge.before }, false);
  // A person may have edited the files while the task waited.
  const saved =
    held && !held.openMerge
      ? await branch.kept.save(claim.task.id, held, formatTitle(claim.task))
      : undefined;
  const unmoved = { kind: "workspace_ready", workspace: held?.name, needsPrepare: false } as const;
  if (saved && saved.problems.length > 0 && !job.isDone) return { ...unmoved, work: job.work };

  const stored =
    saved?.problems.length === 0
      ? { ...job.work, base: saved.base, head: saved.head, hasProblems: undefined }
      : job.work;
  const own = job.start === "restart" ? undefined : await locateWork(context, stored);
  const isInPlace = saved !== undefined && saved.head === own?.head;
  if (isInPlace && job.start === "keep" && !(await checkBlockers(context, own.base)))
    return { ...unmoved, work: own };

  const start = job.updatesBranch
    ? await chooseUpdateStart(job, context, own, isInPlace)
    : await chooseStart(job, context, own);
  if ("kind" in start) return start;
  const { work, merge } = start;
  if (job.isDone) return { ...unmoved, work };

  const workspace = pool.acquire(getTaskBranch(context));
  const isReset = !isInPlace || work.head !== own.head;
  if (isReset) await workspace.reset(getTaskBranch(context), work.head, work.base);
  await workspace.merge(merge);
  return toReadyEvent(job, context, workspace, work, isReset);
}

/** The work with any commits that the user has added to its branch. Undefined if it is not to be found. */
async function locateWork(
  context: IsolatedContext,
  work: Work | undefined,
): Promise<Work | undefined> {
  const { claim, isolation } = context;
  if (work && (await isRebuildElsewhere(context, work))) return undefined;
  if (!hasChange(work)) return work;
  const { commit, added = commit } = await isolation.branch.kept.locate(claim.task.id, work);
  return added ? { ...work, head: added } : undefined;
}

/** The job's own work, or else that of a parent that split itself, or else the branch. */
async function chooseStart(
  job: Job,
  context: IsolatedContext,
  own: Work | undefined,
): Promise<Start | JobEvent> {
  const { branch, follower } = context.isolation;
  const { repository } = branch;
  let tip = await follower.getTip();
  if (await checkBlockers(context, tip)) {
    // The base may have that work.
    tip = await follower.getTip({ isRequired: true });
    const missing = await checkBlockers(context, tip);
    if (missing) return missing;
  }
  // A parent's work lands with its first subtask.
  const { list, task } = context.claim;
  const landing =
    task.subtasks.length > 0 && hasChange(own)
      ? await findOwnLanding(
          repository,
          { ...job, work: own },
          tip,
          await listNeighbours(list, [job]),
        )
      : undefined;
  const earlier =
    own && landing
      ? { base: own.base, head: own.head, snapshot: own.snapshot, landing }
      : job.work?.earlier;
  const fresh = { base: tip, head: tip, earlier };
  const work: Work =
    hasChange(own) && !landing
      ? own
      : ((job.isDone ? undefined : await findParentWork(context, tip)) ?? fresh);
  const mergeBase = await findMergeBase(repository, work.base, work.included ?? [], tip);
  return { work, merge: { onto: tip, name: branch.name, mergeBase } };
}

async function toReadyEvent(
  job: Job,
  context: IsolatedContext,
  workspace: Workspace,
  before: Work,
  needsPrepare: boolean,
): Promise<JobEvent> {
  const { repository } = context.isolation.branch;
  const { openMerge } = workspace;
  // Until the agent has resolved the conflicts, the work from before the merge is what another workspace starts from.
  const { base, head } = openMerge?.before ?? workspace.checkpoint ?? before;
  const onto = openMerge?.onto ?? base;
  const conflicts = openMerge?.conflicts.slice(0, maxListedConflicts);
  const markerlessConflicts = conflicts
    ?.filter((name) => !workspace.hasMarkers(name))
    .map((name) => ({ name: JSON.stringify(name), hash: workspace.hashFile(name) }));
  const options = ["--first-parent", `--max-count=${maxLandedTitles}`];
  const isRepair = job.promptData.feedback && job.start !== "restart" && onto !== before.base;
  const landed = isRepair ? await readCommits(repository, [onto, `^${before.base}`], options) : [];
  const conflicting = await findConflictingTasks(context, landed, conflicts);
  // The job is about to name this commit, so another machine must be able to fetch it.
  const snapshot = await pushWork(context, { ...before, base, head }).catch((error: unknown) => {
    // The agent is about to be told of the refusal.
    if (!(error instanceof GitError && error.code === "content_refused")) throw error;
    return undefined;
  });
  return {
    kind: "workspace_ready",
    workspace: workspace.name,
    work: { ...before, base, head, snapshot },
    needsPrepare,
    merge: {
      ...{ onto, conflicts },
      ...(markerlessConflicts?.length && { markerlessConflicts }),
      conflictingTasks: [...conflicting.values()],
      landed: landed
        .filter((commit) => !conflicting.has(commit))
        .map(({ message }) => message.split("\n", 1)[0] ?? ""),
    },
  };
}

/** Those of the commits that landed a task of this list and changed one of the files, with that task's id. */
async function findConflictingTasks(
  { claim, isolation }: IsolatedContext,
  commits: Commit[],
  files: string[] = [],
): Promise<Map<Commit, string>> {
  const found = new Map<Commit, string>();
  for (const commit of files.length > 0 ? commits : []) {
    const [id = ""] = commit.trailers.get("Task-Id") ?? [];
    const task = toTaskId(id) && (await claim.list.get(id));
    const job = task ? readJob(task) : undefined;
    if (job?.phase !== "done" || job.landing?.id !== getLandingId(commit)) continue;
    const changed = await listChangedFiles(isolation.branch.repository, `${commit.id}^`, commit.id);
    if (changed.some(({ path, oldPath = path }) => files.includes(path) || files.includes(oldPath)))
      found.set(commit, id);
  }
  return found;
}
