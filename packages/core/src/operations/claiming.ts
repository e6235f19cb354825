import { TaskError } from "../errors.js";
import { changesBetween } from "../model/history.js";
import { formatIds, type TaskId } from "../model/ids.js";
import type { CheckedClaim } from "../model/inputs.js";
import { type Claim, isInternal, type StoredTask, type TaskWithContext } from "../model/task.js";
import { assertCanStart, assertFreeFor, isNextFor } from "../rules/claims.js";
import { showWithContext } from "../rules/presentation.js";
import { isBlocked } from "../rules/readiness.js";
import { started } from "../rules/transitions.js";
import type { Start } from "../store/contract.js";
import type { Draft } from "./draft.js";
import { releaseTask } from "./holding.js";
import type { Session } from "./session.js";

/** One try at a claim. Undefined when no task is ready. */
export async function claimTask(
  session: Session,
  options: CheckedClaim,
): Promise<TaskWithContext | undefined> {
  const terms = await session.claimTerms(options.leaseMs);
  const claimAt = (now: number): Claim =>
    options.supervised ? { ...terms(now), supervised: true } : terms(now);
  const start = session.store.takeReady && plainStart(session.caller.agent, options, claimAt(0));
  const claimed =
    (start && (await takeReady(session, start))) ?? (await decideClaim(session, options, claimAt));
  if (claimed && session.caller.connection) session.claimed.add(claimed.id);
  return claimed;
}

/** A plain claim is the same for any ready task, so a store can pick one and make it in one step. */
function plainStart(agent: string, options: CheckedClaim, claim: Claim): Start | undefined {
  // A lease's end depends on the time, which is the store's to tell.
  const isPlain = claim.holder && !claim.expiresAt;
  if (!isPlain || options.id || options.label || options.oneAtATime) return undefined;
  const fields = { status: "in_progress", owner: agent, claim } as const;
  const changes = changesBetween({ status: "pending" }, fields);
  return { fields, entry: { agent, action: "claimed", changes } };
}

async function takeReady(session: Session, start: Start): Promise<TaskWithContext | undefined> {
  const taken = await session.takeReady(start, async (draft, id) => {
    await draft.loadAround([id]);
    const [task] = draft.readable([id]);
    return task && { shown: showWithContext(task, draft, draft), isDue: !isBlocked(task, draft) };
  });
  if (!taken || taken.isDue) return taken?.shown;
  // The store's pick is checked like any candidate, only afterwards.
  await releaseTask(session, taken.shown.id);
  return undefined;
}

function decideClaim(
  session: Session,
  options: CheckedClaim,
  claimAt: (now: number) => Claim,
): Promise<TaskWithContext | undefined> {
  return session.change(options.oneAtATime ? "list" : "task", async (draft) => {
    const before = await (options.id ? named(draft, options.id, options) : next(draft, options));
    if (options.oneAtATime) await assertNotBusy(draft, before?.id);
    if (!before) return undefined;
    const progress = started(draft.caller.agent, claimAt(draft.now), draft);
    const task = Object.assign(draft.edit(before.id), progress);
    draft.record("claimed", task, { changes: changesBetween(before, task) });
    return showWithContext(task, draft, draft);
  });
}

async function named(draft: Draft, id: TaskId, { label }: CheckedClaim): Promise<StoredTask> {
  await draft.loadAround([id]);
  const found = draft.require(id);
  if (isInternal(found)) throw new TaskError("task_not_found", `Task #${id} is internal.`);
  assertFreeFor(found, draft.caller.agent, draft);
  const task = draft.requireWorking(id);
  if (label !== undefined && !task.labels.includes(label)) {
    throw new TaskError("invalid_input", `Task #${id} does not have the label ${label}.`);
  }
  assertCanStart(task, draft);
  return task;
}

async function next(draft: Draft, { label }: CheckedClaim): Promise<StoredTask | undefined> {
  const query = { agent: draft.caller.agent, label, except: new Set<TaskId>() };
  for (;;) {
    const id = await draft.reader.candidate(query);
    if (id === undefined) return undefined;
    await draft.loadAround([id]);
    const [task] = draft.readable([id]);
    if (task && isNextFor(task, query, draft, draft)) return task;
    query.except.add(id);
  }
}

async function assertNotBusy(draft: Draft, wanted: TaskId | undefined): Promise<void> {
  const { agent } = draft.caller;
  const others = (await draft.reader.ownedBy(agent)).filter((id) => id !== wanted);
  if (others.length === 0) return;
  throw new TaskError(
    "agent_busy",
    `${agent} already owns ${formatIds(others)}. Complete or release that first.`,
  );
}
