import { diffTasks, type HistoryAction } from "../model/history.js";
import type { TaskId } from "../model/ids.js";
import type { CheckedChanges, CheckedUpdate } from "../model/inputs.js";
import type { Claim, Note, Status, StoredTask, Task } from "../model/task.js";
import { assertAsExpected, wasStartedBy } from "../rules/claims.js";
import { applyContentChanges } from "../rules/content.js";
import type { Link } from "../rules/cycles.js";
import { toTask } from "../rules/derived-state.js";
import { assertMayEndHold } from "../rules/holds.js";
import { findPlan } from "../rules/plans.js";
import { findInheritedBlockers } from "../rules/readiness.js";
import { assertTaskFits } from "../rules/task-size.js";
import { noHold, type Transition } from "../rules/transitions.js";
import { toIsoTime } from "../time.js";
import { bindAssignment } from "./assignment.js";
import { deleteTask } from "./delete.js";
import { copyTask, type Draft } from "./draft.js";
import { addLink, assertNoNewCycle, removeLink } from "./links.js";
import { warnOfMistypedOwners } from "./mistyped-owners.js";
import { assertMayChangePlan, reopenPlans } from "./plans.js";
import type { Session } from "./session.js";
import {
  confirmUnblocked,
  dropOutdatedUnblocking,
  findUnblocked,
  type Unblocking,
} from "./unblock.js";

export interface Update {
  task: Task;
  /** The fields that now differ, such as `owner` and `status`. */
  changed: string[];
  /** The tasks that became ready. */
  unblocked: TaskId[];
  /** The task is still in progress. The request is recorded, and its supervisor acts on it. */
  deferred?: boolean;
}

type Changes = CheckedChanges & { status?: Status };
type Drafted = { update: Update; unblocking: Unblocking; isOwnClaim: boolean };

/** Applies the updates as one change, and returns their results in the order given. */
export async function updateTasks(session: Session, updates: CheckedUpdate[]): Promise<Update[]> {
  if (updates.length === 0) return [];
  const starts = updates.some(({ changes }) => changes.status === "in_progress");
  const buildClaim = starts ? await session.prepareClaim() : undefined;
  const work = (draft: Draft): Promise<Drafted[]> =>
    draftUpdates(draft, updates, session.claimed, buildClaim);

  const runsHooks = ({ changes }: CheckedUpdate): boolean =>
    changes.status === "completed" && !changes.force;
  const hooks = updates.some(runsHooks) ? session.hooks.for("TaskCompleted") : [];
  if (hooks.length > 0) {
    // No lock is held across a hook, so the rules run once before it and again after.
    for (const [at, { update }] of (await session.read(work)).entries()) {
      if (!runsHooks(updates[at] as CheckedUpdate) || !update.changed.includes("status")) continue;
      await session.hooks.run(hooks, "TaskCompleted", update.task, session);
    }
  }
  const writesSeveral =
    updates.length > 1 ||
    updates.some(
      ({ changes }) =>
        changes.status === "deleted" || mayReopenPlan(changes) || changesLinks(changes),
    );
  const drafted = await session.change(writesSeveral ? "list" : "task", work);
  const results: Update[] = [];
  const reported = new Set(drafted.flatMap(({ unblocking }) => unblocking.ready));
  for (const each of drafted) {
    const { unblocking } = each;
    unblocking.waiting = unblocking.waiting.filter((id) => !reported.has(id) && reported.add(id));
    results.push(await finishUpdate(session, each));
  }
  await warnOfMistypedOwners(
    session,
    updates.map(({ changes }) => changes.owner),
  );
  return results;
}

export async function commitUpdate(
  session: Session,
  work: (draft: Draft) => Promise<Drafted>,
): Promise<Update> {
  return finishUpdate(session, await session.change("task", work));
}

async function finishUpdate(
  session: Session,
  { update, unblocking, isOwnClaim }: Drafted,
): Promise<Update> {
  const { id, status } = update.task;
  if (isOwnClaim && status === "in_progress")
    session.claimed.set(id, session.claimed.get(id) ?? {});
  else if (update.changed.some((field) => ["status", "owner", "deleted"].includes(field))) {
    session.claimed.delete(id);
  }
  update.unblocked = await confirmUnblocked(session, unblocking);
  return update;
}

async function draftUpdates(
  draft: Draft,
  updates: CheckedUpdate[],
  claimed: Session["claimed"],
  buildClaim?: (now: number) => Claim,
): Promise<Drafted[]> {
  await draft.loadWithContext(updates.map(({ id }) => id));
  for (const { id, expect } of updates) assertAsExpected(draft.requireNamed(id), expect);

  const deleted = updates.flatMap(({ id, changes }) => (changes.status === "deleted" ? id : []));
  const drafted = new Map<CheckedUpdate, Drafted>();
  for (const each of sortBlockersFirst(updates, draft)) {
    const { id, changes } = each;
    const { status, force } = changes;
    if (status === "deleted") {
      const { task, unblocked } = await deleteTask(draft, id, { force }, deleted);
      const update = { task, changed: ["deleted"], unblocked };
      drafted.set(each, {
        update,
        unblocking: { ready: unblocked, waiting: [] },
        isOwnClaim: false,
      });
    } else {
      const claim = buildClaim?.(draft.now);
      drafted.set(
        each,
        await draftUpdate(draft, id, { ...changes, status, claim, claimedBefore: claimed.has(id) }),
      );
    }
  }
  const results = updates.map((each) => drafted.get(each) as Drafted);
  if (results.length > 1) {
    // A later update may have changed what an earlier one reported.
    await draft.loadWithContext(updates.map(({ id }) => id));
    for (const { update } of results) {
      const [task] = draft.readable([update.task.id]);
      if (task) update.task = toTask(task, draft, draft);
    }
    dropOutdatedUnblocking(
      draft,
      results.map(({ unblocking }) => unblocking.ready),
    );
  }
  return results;
}

/** Keeps the order, except that a start or completion moves after the tasks that it waits for. */
function sortBlockersFirst(updates: CheckedUpdate[], draft: Draft): CheckedUpdate[] {
  const byId = new Map<TaskId, CheckedUpdate[]>();
  for (const each of updates) byId.get(each.id)?.push(each) ?? byId.set(each.id, [each]);
  const findAwaited = ({ id, changes: { status } }: CheckedUpdate): TaskId[] => {
    if (status !== "completed" && status !== "in_progress") return [];
    const task = draft.require(id);
    return task.blockedBy.concat(task.subtasks, findInheritedBlockers(task, draft));
  };
  const sorted = new Set<CheckedUpdate>();
  const visited = new Set<CheckedUpdate>();
  const stack = [...updates].reverse();
  for (let next = stack.pop(); next; next = stack.pop()) {
    if (visited.has(next)) {
      sorted.add(next);
      continue;
    }
    visited.add(next);
    stack.push(next);
    for (const awaited of findAwaited(next)
      .flatMap((id) => byId.get(id) ?? [])
      .reverse()) {
      if (!visited.has(awaited)) stack.push(awaited);
    }
  }
  return [...sorted];
}

/** `editMore` sets fields that an ordinary update cannot, in the same change. */
export async function draftUpdate(
  draft: Draft,
  id: TaskId,
  changes: Changes &
    Pick<Transition, "claim" | "claimedBefore"> & { fromWorker?: boolean; noteKind?: Note["kind"] },
  editMore?: (task: StoredTask) => void,
): Promise<Drafted> {
  const { caller } = draft;
  await draft.loadWithContext([id]);
  const before = copyTask(draft.requireWorking(id));
  if (changesLinks(changes)) await relink(draft, before, changes);

  const task = Object.assign(draft.edit(id), applyContentChanges(before, changes));
  if (task.hold !== before.hold) {
    assertMayEndHold(before, caller);
    Object.assign(task, noHold, { hold: task.hold });
  }
  const { status, owner, force, note, claim, claimedBefore } = changes;
  if (note) {
    const origin = caller.insideRun || changes.fromWorker ? { fromWorker: true } : {};
    const kind = changes.noteKind && { kind: changes.noteKind };
    task.notes = [
      ...task.notes,
      { text: note, author: caller.agent, at: toIsoTime(draft.now), ...origin, ...kind },
    ];
  }
  editMore?.(task);
  assertTaskFits(task, { before });

  const { progress, deferred } = draft.transition(id, {
    status,
    owner,
    force,
    claim,
    claimedBefore,
    savesJob: changes.fromWorker,
  });
  if (before.hold && !task.hold) assertMayEndHold(before, caller);
  if (mayReopenPlan(changes) && (before.status === "completed" || task.parent !== before.parent))
    await reopenPlans(draft, [id]);
  if (task.status === "in_progress" && (note || task.description !== before.description)) {
    draft.notifyOwner("updated", task, describeUpdate(before, task));
  }
  const isReassigned = task.owner !== before.owner;
  const isReturnedToPending = task.status === "pending" && before.status !== "pending";
  if (isReturnedToPending || (isReassigned && status !== "in_progress"))
    await bindAssignment(draft, task);
  if (isReassigned && task.status !== "completed") draft.notifyOwner("assigned", task);

  if (changesLinks(changes)) draft.sortIdLists();
  const fieldChanges = diffTasks(before, task);
  const changed = [...Object.keys(fieldChanges), ...(note ? ["notes"] : [])];
  const isStart = progress.status === "in_progress";
  if (changed.length > 0 || isStart) {
    draft.record(isStart ? "claimed" : chooseHistoryAction(changed, task), task, {
      changes: fieldChanges,
      note,
    });
  }
  const update: Update = { task: toTask(task, draft, draft), changed, unblocked: [] };
  if (deferred) update.deferred = true;
  return {
    update,
    unblocking: await findUnblocked(draft, getUnblockCandidates(before, task, changes)),
    isOwnClaim: wasStartedBy(task, caller),
  };
}

/** A message replaces an unread one, so it repeats the notes that others added since the start. */
function describeUpdate(before: StoredTask, task: StoredTask): string {
  const notes = task.notes
    .filter(({ author, at }) => author !== task.owner && at >= (task.startedAt ?? ""))
    .slice(-5)
    .map(({ author, text }) => `${author}: ${text}`);
  const isRewritten = task.description !== before.description;
  return [...notes, ...(isRewritten ? [`The description is now: ${task.description}`] : [])].join(
    "\n",
  );
}

function mayReopenPlan({ status, parent }: CheckedChanges): boolean {
  return status === "pending" || Boolean(parent);
}

function changesLinks(changes: CheckedChanges): boolean {
  return linkEnds(changes).length > 0 || changes.parent === "";
}

function linkEnds(changes: CheckedChanges): TaskId[] {
  const { addBlocks, addBlockedBy, removeBlocks, removeBlockedBy, parent } = changes;
  const ends = parent ? [parent] : [];
  return ends.concat(
    addBlocks ?? [],
    addBlockedBy ?? [],
    removeBlocks ?? [],
    removeBlockedBy ?? [],
  );
}

async function relink(draft: Draft, before: StoredTask, changes: Changes): Promise<void> {
  const { id, parent } = before;
  const plan = findPlan(before, draft);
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
  await draft.loadWithContext([id]);
  if (findPlan(draft.require(id), draft) !== plan) await assertMayChangePlan(draft, before);
}

/** Where to look for tasks that an update has unblocked. */
function getUnblockCandidates(
  before: StoredTask,
  task: StoredTask,
  changes: Changes,
): { subtreeRoots: TaskId[]; parent?: TaskId } {
  const isFinished = task.status === "completed" && before.status !== "completed";
  const isMoved = task.parent !== before.parent;
  const isLessBlocked = isMoved || changes.removeBlockedBy || (before.hold && !task.hold);
  return {
    subtreeRoots: (isLessBlocked ? [task.id] : []).concat(
      isFinished ? task.blocks : [],
      changes.removeBlocks ?? [],
    ),
    parent: isFinished || isMoved ? before.parent : undefined,
  };
}

function chooseHistoryAction(changed: string[], task: StoredTask): HistoryAction {
  if (changed.includes("status") && task.status === "completed") return "completed";
  return changed.join() === "notes" ? "noted" : "updated";
}
