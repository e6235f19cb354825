import { TaskError } from "../errors.js";
import { diffTasks } from "../model/history.js";
import { formatIds, type TaskId } from "../model/ids.js";
import type { CheckedClaim } from "../model/inputs.js";
import { isInternal, type StoredTask, type TaskWithContext } from "../model/task.js";
import { assertCanStart, assertFreeFor, isClaimableBy } from "../rules/claims.js";
import { toTaskWithContext } from "../rules/derived-state.js";
import type { Draft } from "./draft.js";
import type { Session } from "./session.js";

/** One attempt to claim. Returns undefined if no task is ready. */
export async function claimTask(
  session: Session,
  options: CheckedClaim,
): Promise<TaskWithContext | undefined> {
  const buildClaim = await session.prepareClaim(options.leaseMs);
  const claimed = await session.change(options.oneAtATime ? "list" : "task", async (draft) => {
    const before = await (options.id
      ? loadNamedTask(draft, options.id, options)
      : findNextTask(draft, options));
    if (options.oneAtATime) await assertNotBusy(draft, before?.id);
    if (!before) return undefined;
    const claim = { ...buildClaim(draft.now), supervised: options.supervised || undefined };
    draft.transition(before.id, { status: "claim", claim });
    const task = draft.require(before.id);
    draft.record("claimed", task, { changes: diffTasks(before, task) });
    return toTaskWithContext(task, draft, draft);
  });
  if (claimed && session.caller.connection)
    session.claimed.set(claimed.id, { leaseMs: options.leaseMs });
  return claimed;
}

async function loadNamedTask(
  draft: Draft,
  id: TaskId,
  { label }: CheckedClaim,
): Promise<StoredTask> {
  await draft.loadWithContext([id]);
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

async function findNextTask(
  draft: Draft,
  { label }: CheckedClaim,
): Promise<StoredTask | undefined> {
  const query = { agent: draft.caller.agent, label, except: new Set<TaskId>() };
  for (;;) {
    const id = await draft.reader.candidate(query);
    if (id === undefined) return undefined;
    await draft.loadWithContext([id]);
    const [task] = draft.readable([id]);
    if (task && isClaimableBy(task, query, draft, draft)) return task;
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
