import { readFileSync } from "node:fs";
import path from "node:path";
import { hashFile, splitOutput, type Workspace } from "@tasks/git";
import type { Isolation, StepContext } from "../context.js";
import { formatTitle } from "../git/commit-messages.js";
import type { IntegrationBranch, Work } from "../git/integration-branch.js";
import { findParentWork, hasLanded, isAncestorRunning } from "../git/parent-work.js";
import type { WorkspaceLease } from "../git/workspace-pool.js";
import type { JobEvent } from "../job/events.js";

const parentPollMs = 100;

/** Gives the job a workspace with its work so far and, where it needs that, with what has landed since. */
export async function openWorkspace(context: StepContext, isolation: Isolation): Promise<JobEvent> {
  const { claim, job } = context;
  const { branch, pool } = isolation;
  const { task } = claim;
  const ready = {
    kind: "workspace_ready",
    workspace: job.workspace,
    needsPrepare: false,
    conflicts: [] as string[],
  } as const;
  // Subtasks are ready as soon as they exist, which is before their parent's turn has ended.
  if (await isAncestorRunning(claim)) return context.sleepWithoutSlot(parentPollMs);

  // A save would conclude a merge whose conflicts no turn has seen yet.
  const open = job.restart ? undefined : context.lease?.workspace.openMerge;
  if (open && context.lease)
    return describeMerge(context, branch, context.lease, { from: open.before.base, to: open.onto });

  // A person may have edited the files while the task waited.
  const saved = context.lease && (await branch.saveWork(context.lease.workspace, task));
  if (saved && saved.problems.length > 0)
    return { ...ready, base: job.base ?? saved.base, head: job.head ?? saved.head };

  const start = await chooseStart(context, isolation, saved ?? job);
  // Read after the choice, so that it has any work that was passed over for having landed.
  const tip = await branch.getTip();
  if (!start && context.getSituation().isParent && job.turn)
    return { ...ready, workspace: undefined, base: tip, head: tip };
  const isInPlace = saved !== undefined && saved.head === (start?.head ?? saved.base);
  if (isInPlace && !job.sync) return { ...ready, base: saved.base, head: saved.head };

  context.lease ??= pool.take();
  const { workspace } = context.lease;
  if (!isInPlace)
    await workspace.reset(branch.getTaskBranch(task.id), start?.head ?? tip, start?.base);
  const { base } = workspace.checkpoint as Work;
  await workspace.merge(tip, `Merge ${branch.name} into ${formatTitle(task)}`);
  const event = await describeMerge(context, branch, context.lease, { from: base, to: tip });
  return { ...event, needsPrepare: !isInPlace };
}

async function describeMerge(
  context: StepContext,
  branch: IntegrationBranch,
  { workspace, name }: WorkspaceLease,
  { from, to }: { from: string; to: string },
): Promise<Extract<JobEvent, { kind: "workspace_ready" }>> {
  const { claim, job } = context;
  const { conflicts = [], before } = workspace.openMerge ?? {};
  context.synced = {
    conflicts,
    landed: job.feedback && !job.restart ? await listLanded(branch, from, to) : [],
  };

  // Until the agent has resolved the conflicts, the saved work is what another workspace starts from.
  const { base, head } = before ?? (workspace.checkpoint as Work);
  // The job is about to name this commit, so another machine must be able to fetch it.
  await branch.pushWork(claim.task.id, { base, head });
  return {
    kind: "workspace_ready",
    workspace: name,
    base,
    head,
    needsPrepare: false,
    conflicts,
    unmarked: findUnmarkedConflicts(workspace, conflicts),
    onto: to,
  };
}

/** The job's own saved work, or else that of a parent that split itself. Undefined for a fresh start. */
async function chooseStart(
  context: StepContext,
  isolation: Isolation,
  own: Partial<Work>,
): Promise<Work | undefined> {
  const { claim, job } = context;
  const work = job.restart ? undefined : await isolation.branch.findSavedWork(claim.task.id, own);
  // A parent's work lands with its first subtask.
  if (work && !(context.getSituation().isParent && (await hasLanded(isolation.branch, work.head))))
    return work;
  return findParentWork(context, isolation);
}

async function listLanded(
  { repository }: IntegrationBranch,
  from: string,
  to: string,
): Promise<string[]> {
  if (from === to) return [];
  return splitOutput(
    await repository.git(["log", "--first-parent", "--format=%s", "-30", to, `^${from}`, "--"]),
  );
}

/** A binary file, or one that the other side deleted, has no markers to show that it is unresolved. */
function findUnmarkedConflicts(
  { folder }: Workspace,
  conflicts: string[],
): Record<string, string> | undefined {
  const entries = conflicts.slice(0, 100).flatMap((name) => {
    const file = path.join(folder, name);
    const hash = hashFile(file);
    return hash && readFileSync(file).includes("<<<<<<<") ? [] : [[name, hash]];
  });
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}
