import { splitOutput } from "@tasks/runtime/git";
import type { Isolation, StepContext } from "../context.js";
import { formatTitle } from "../git/commit-messages.js";
import { findParentWork } from "../git/parent-work.js";
import type { JobEvent } from "../job/events.js";

/** Gives the job a workspace with its work so far and, where asked, with what has landed since. */
export async function openWorkspace(context: StepContext, isolation: Isolation): Promise<JobEvent> {
  const { claim, job } = context;
  const { branch, pool } = isolation;
  const { task } = claim;
  const isNew = context.lease === undefined;
  // A person may have edited the files while the task waited.
  const saved = context.lease && (await branch.saveWork(context.lease.workspace, task));
  if (saved && (saved.problems.length > 0 || !job.sync)) {
    const { base, head } = saved;
    return {
      kind: "workspace_ready",
      workspace: job.workspace,
      base,
      head,
      needsPrepare: false,
      conflicts: [],
    };
  }

  const own = job.restart ? undefined : await branch.findSavedWork(task.id, saved ?? job);
  const start = own ?? (await findParentWork(context, isolation));
  const tip = await branch.getTip();
  if (!start && isNew && context.getSituation().isParent && job.turn) {
    return { kind: "workspace_ready", base: tip, head: tip, needsPrepare: false, conflicts: [] };
  }

  context.lease ??= pool.take();
  const { workspace, name } = context.lease;
  const isInPlace = !isNew && (!own || own.head === saved?.head);
  if (!isInPlace)
    await workspace.reset(branch.getTaskBranch(task.id), start?.head ?? tip, start?.base);
  const { base: from = tip } = workspace.checkpoint ?? {};
  const conflicts = await workspace.merge(tip, `Merge ${branch.name} into ${formatTitle(task)}`);
  const range = ["--first-parent", "--format=%s", "-30", tip, `^${from}`];
  const landed =
    from === tip ? [] : splitOutput(await branch.repository.git(["log", ...range, "--"]));
  context.synced = { conflicts, landed: own || saved ? landed : [] };

  // Until the agent has resolved the conflicts, the saved work is what another workspace starts from.
  const { base = tip, head = tip } =
    conflicts.length > 0 ? (start ?? {}) : (workspace.checkpoint ?? {});
  return {
    kind: "workspace_ready",
    workspace: name,
    base,
    head,
    needsPrepare: !isInPlace,
    conflicts,
  };
}
