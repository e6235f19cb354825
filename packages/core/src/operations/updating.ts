import { changesBetween, type HistoryAction } from "../model/history.js";
import type { TaskId } from "../model/ids.js";
import type { CheckedChanges } from "../model/inputs.js";
import { assertTaskFits } from "../model/limits.js";
import type { Status, StoredTask, Task } from "../model/task.js";
import { startedThrough } from "../rules/claims.js";
import { changedContent } from "../rules/content.js";
import type { Link } from "../rules/cycles.js";
import { assertMayEndHold } from "../rules/holds.js";
import { showTask } from "../rules/presentation.js";
import { noHold, type Transition, timeOf } from "../rules/transitions.js";
import { bindAssignment } from "./assignment.js";
import type { Draft } from "./draft.js";
import { addLink, assertNoNewCycle, removeLink } from "./links.js";
import type { Session } from "./session.js";
import { confirmUnblocked, findUnblocked, type Unblocking } from "./unblocking.js";

export interface Update {
  task: Task;
  /** The fields that now differ, such as `owner` and `status`. */
  changed: string[];
  /** The tasks that became ready. */
  unblocked: TaskId[];
  /** The task is still in progress. The request is recorded, and its supervisor acts on it. */
  deferred?: boolean;
}

export type Changes = CheckedChanges & { status?: Status };
type Drafted = { update: Update; unblocking: Unblocking; isStarter: boolean };

export async function updateTask(session: Session, id: TaskId, changes: Changes): Promise<Update> {
  const terms = changes.status === "in_progress" ? await session.claimTerms() : undefined;
  const work = (draft: Draft): Promise<Drafted> =>
    draftUpdate(draft, id, {
      ...changes,
      claim: terms?.(draft.now),
      claimedBefore: session.claimed.has(id),
    });

  const completes = changes.status === "completed" && !changes.force;
  const hooks = completes ? session.hooks.for("TaskCompleted") : [];
  if (hooks.length > 0) {
    // No lock is held across a hook, so the rules run once before it and again after.
    const { task, changed } = (await session.read(work)).update;
    if (changed.includes("status")) await session.hooks.run(hooks, "TaskCompleted", task, session);
  }
  return commitUpdate(session, id, changesLinks(changes) ? "list" : "task", work);
}

export async function commitUpdate(
  session: Session,
  id: TaskId,
  scope: "task" | "list",
  work: (draft: Draft) => Promise<Drafted>,
): Promise<Update> {
  const { update, unblocking, isStarter } = await session.change(scope, work);
  if (isStarter && update.task.status === "in_progress") session.claimed.add(id);
  else if (update.changed.some((field) => field === "status" || field === "owner")) {
    session.claimed.delete(id);
  }
  update.unblocked = await confirmUnblocked(session, unblocking);
  return update;
}

/** `editMore` sets fields that an ordinary update cannot, in the same change. */
export async function draftUpdate(
  draft: Draft,
  id: TaskId,
  changes: Changes & Pick<Transition, "claim" | "claimedBefore">,
  editMore?: (task: StoredTask) => void,
): Promise<Drafted> {
  const { caller } = draft;
  await draft.loadAround([id]);
  const before = draft.requireWorking(id);
  if (changesLinks(changes)) await relink(draft, before, changes);

  const task = Object.assign(draft.edit(id), changedContent(before, changes));
  if (task.hold !== before.hold) {
    assertMayEndHold(before, caller);
    Object.assign(task, noHold, { hold: task.hold });
  }
  const { status, owner, force, note, claim, claimedBefore } = changes;
  if (note) task.notes = [...task.notes, { text: note, author: caller.agent, at: timeOf(draft) }];
  editMore?.(task);
  assertTaskFits(task, before);

  const { progress, deferred } = draft.transition(id, {
    status,
    owner,
    force,
    claim,
    claimedBefore,
  });
  if (before.hold && !task.hold) assertMayEndHold(before, caller);
  if (task.status === "in_progress" && (note || task.description !== before.description)) {
    draft.tellOwner("updated", task, describeNews(before, task));
  }
  const isReassigned = task.owner !== before.owner;
  const isPutBack = task.status === "pending" && before.status !== "pending";
  if (isPutBack || (isReassigned && status !== "in_progress")) await bindAssignment(draft, task);
  if (isReassigned && task.status !== "completed") draft.tellOwner("assigned", task);

  draft.tidy();
  const fieldChanges = changesBetween(before, task);
  const changed = [...Object.keys(fieldChanges), ...(note ? ["notes"] : [])];
  const isStart = progress.status === "in_progress";
  if (changed.length > 0 || isStart) {
    draft.record(isStart ? "claimed" : actionOf(changed, task), task, {
      changes: fieldChanges,
      note,
    });
  }
  const update: Update = { task: showTask(task, draft, draft), changed, unblocked: [] };
  if (deferred) update.deferred = true;
  return {
    update,
    unblocking: await findUnblocked(draft, freedBy(before, task, changes)),
    isStarter: startedThrough(task, caller),
  };
}

/** A message replaces an unread one, so it repeats the notes that others added since the start. */
function describeNews(before: StoredTask, task: StoredTask): string {
  const notes = task.notes
    .filter(({ author, at }) => author !== task.owner && at >= (task.startedAt ?? ""))
    .slice(-5)
    .map(({ author, text }) => `${author}: ${text}`);
  const isRewritten = task.description !== before.description;
  return [...notes, ...(isRewritten ? [`The description is now: ${task.description}`] : [])].join(
    "\n",
  );
}

function changesLinks(changes: Changes): boolean {
  return linkEnds(changes).length > 0 || changes.parent === "";
}

function linkEnds(changes: Changes): TaskId[] {
  const { addBlocks, addBlockedBy, removeBlocks, removeBlockedBy, parent } = changes;
  const ends = parent ? [parent] : [];
  return ends.concat(
    addBlocks ?? [],
    addBlockedBy ?? [],
    removeBlocks ?? [],
    removeBlockedBy ?? [],
  );
}

async function relink(draft: Draft, { id, parent }: StoredTask, changes: Changes): Promise<void> {
  await draft.load(linkEnds(changes));
  const edges = (blockers: TaskId[] = [], blocked: TaskId[] = []): Link[] => [
    ...blockers.map((other): Link => ({ task: id, kind: "blockedBy", other })),
    ...blocked.map((task): Link => ({ task, kind: "blockedBy", other: id })),
  ];
  const removed = edges(changes.removeBlockedBy, changes.removeBlocks);
  const added = edges(changes.addBlockedBy, changes.addBlocks);
  if (changes.parent !== undefined && changes.parent !== parent) {
    if (parent) removed.push({ task: id, kind: "parent", other: parent });
    if (changes.parent) added.push({ task: id, kind: "parent", other: changes.parent });
  }
  for (const link of removed) removeLink(draft, link);
  for (const link of added) {
    draft.requireNamed(link.task === id ? link.other : link.task);
    addLink(draft, link);
  }
  if (added.length > 0) await assertNoNewCycle(draft, [id]);
  await draft.loadAround([id]);
}

/** Where to look for tasks that an update has freed. */
function freedBy(
  before: StoredTask,
  task: StoredTask,
  changes: Changes,
): { lines: TaskId[]; parent?: TaskId } {
  const isFinished = task.status === "completed" && before.status !== "completed";
  const isMoved = task.parent !== before.parent;
  const isEased = isMoved || changes.removeBlockedBy || (before.hold && !task.hold);
  return {
    lines: (isEased ? [task.id] : []).concat(
      isFinished ? task.blocks : [],
      changes.removeBlocks ?? [],
    ),
    parent: isFinished || isMoved ? before.parent : undefined,
  };
}

function actionOf(changed: string[], task: StoredTask): HistoryAction {
  if (changed.includes("status") && task.status === "completed") return "completed";
  return changed.join() === "notes" ? "noted" : "updated";
}
