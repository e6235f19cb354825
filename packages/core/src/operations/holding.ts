import { hostname } from "node:os";
import { changesBetween } from "../model/history.js";
import type { TaskId } from "../model/ids.js";
import type { Expectation, RunLink } from "../model/inputs.js";
import type { StoredTask, Task } from "../model/task.js";
import { assertAsExpected, notOwner, startedThrough } from "../rules/claims.js";
import { showTask } from "../rules/presentation.js";
import { timeOf } from "../rules/transitions.js";
import type { Draft } from "./draft.js";
import type { Session } from "./session.js";

/** Releases the tasks in one change. */
export async function releaseTasks(
  session: Session,
  ids: TaskId[],
  expect?: Expectation,
): Promise<Task[]> {
  const released = await session.change(ids.length > 1 ? "list" : "task", async (draft) => {
    await draft.loadAround(ids);
    return ids.map((id) => {
      const task = draft.requireWorking(id);
      assertAsExpected(task, expect);
      return release(draft, task, session.claimed.has(id));
    });
  });
  for (const id of ids) session.claimed.delete(id);
  return released;
}

export async function releaseAgent(session: Session, owner: string): Promise<Task[]> {
  const released = await session.change("list", async (draft) => {
    const ids = await draft.reader.ownedBy(owner);
    await draft.loadAround(ids);
    return draft
      .readable(ids)
      .filter((task) => task.owner === owner && task.status !== "completed" && !task.archived)
      .map((task) => release(draft, task));
  });
  for (const { id } of released) session.claimed.delete(id);
  return released;
}

/** Releases a task if this handle still holds it. */
export function giveBack(session: Session, id: TaskId): Promise<void> {
  return session.change("task", async (draft) => {
    await draft.load([id]);
    const [task] = draft.readable([id]);
    if (isOwnClaim(draft, task)) release(draft, task);
  });
}

function release(draft: Draft, before: StoredTask, claimedBefore = false): Task {
  draft.transition(before.id, { status: "release", claimedBefore });
  const task = draft.require(before.id);
  const changes = changesBetween(before, task);
  if (Object.keys(changes).length > 0) draft.record("released", task, { changes });
  return showTask(task, draft, draft);
}

export function isOwnClaim(draft: Draft, task: StoredTask | undefined): task is StoredTask {
  return task?.status === "in_progress" && !task.archived && startedThrough(task, draft.caller);
}

export function holdsTask(session: Session, id: TaskId): Promise<boolean> {
  return session.read(async (draft) => {
    await draft.load([id]);
    return isOwnClaim(draft, draft.readable([id])[0]);
  });
}

/** Starts the lease of each of this handle's claims anew. */
export async function renewClaims(session: Session): Promise<void> {
  if (session.identity.leaseMs === undefined) return;
  const terms = await session.claimTerms();
  for (const id of [...session.claimed]) {
    await session.change("task", async (draft) => {
      await draft.load([id]);
      const [task] = draft.readable([id]);
      if (isOwnClaim(draft, task)) draft.edit(id).claim = { ...task.claim, ...terms(draft.now) };
    });
  }
}

export function linkRun(session: Session, id: TaskId, link: RunLink): Promise<void> {
  return session.change("task", async (draft) => {
    await draft.load([id]);
    const found = draft.requireWorking(id);
    if (!startedThrough(found, draft.caller)) throw notOwner(found, draft.caller);
    recordRun(draft, draft.edit(id), link);
  });
}

export function recordRun(draft: Draft, task: StoredTask, { process, ...link }: RunLink): void {
  const { run } = link;
  task.claim = { ...task.claim, keptBy: process };
  if (task.attempts?.some((attempt) => attempt.run === run)) return;
  task.claim.report = undefined;
  task.attempts = [...(task.attempts ?? []), { ...link, machine: hostname(), at: timeOf(draft) }];
  draft.record("updated", task, { changes: { run: { to: run } } });
}
