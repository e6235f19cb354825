import { TaskError } from "../errors.js";
import { type TaskId, type TaskRef, toTaskId } from "../model/ids.js";
import type { PlannedTask } from "../model/inputs.js";
import { assertListFits } from "../model/limits.js";
import { defaultPriority, type StoredTask, type Task } from "../model/task.js";
import { applyContentChanges } from "../rules/content.js";
import type { Link } from "../rules/cycles.js";
import { toTasks } from "../rules/derived-state.js";
import { toBranchName } from "../rules/plans.js";
import { assertTaskFits } from "../rules/task-size.js";
import { identifyRepository } from "../settings/repository.js";
import { clip } from "../text.js";
import { toIsoTime } from "../time.js";
import { bindAssignment } from "./assignment.js";
import type { Draft } from "./draft.js";
import { addLink, assertNoNewCycle } from "./links.js";
import { warnOfMistypedOwners } from "./mistyped-owners.js";
import { findCallersPlan, reopenPlans } from "./plans.js";
import { rollBack } from "./rollback.js";
import type { Session } from "./session.js";

/** Creates the tasks of a plan, with their edges, whole or not at all. */
export async function createTasks(session: Session, plan: PlannedTask[]): Promise<Task[]> {
  if (plan.length === 0) return [];
  const hooks = session.hooks.for("TaskCreated");
  const holder = hooks.length > 0 ? await session.store.holder() : undefined;
  const created = await session.change("list", async (draft) => {
    const ids = await draftPlan(draft, plan);
    if (holder === undefined) return finishCreation(draft, ids);
    const provisional = { holder, first: ids[0] as TaskId, last: ids.at(-1) as TaskId };
    for (const id of ids) draft.edit(id).provisional = provisional;
    return toTasks(draft.readable(ids), draft, draft);
  });
  await warnOfMistypedOwners(
    session,
    created.map(({ owner }) => owner),
  );
  if (holder === undefined) return created;

  const ids = created.map(({ id }) => id);
  try {
    for (const task of created) await session.hooks.run(hooks, "TaskCreated", task, session);
    return await session.change("list", async (draft) => {
      await draft.loadWithContext(ids);
      for (const id of ids) draft.edit(id).provisional = undefined;
      return finishCreation(draft, ids);
    });
  } catch (error) {
    await session.change("list", (draft) => rollBack(draft, ids));
    throw error;
  }
}

async function finishCreation(draft: Draft, ids: TaskId[]): Promise<Task[]> {
  await reopenPlans(draft, ids);
  const tasks = draft.readable(ids);
  for (const task of tasks) draft.notifyOwner("assigned", task);
  return toTasks(tasks, draft, draft);
}

async function draftPlan(draft: Draft, plan: PlannedTask[]): Promise<TaskId[]> {
  const ids = await allocateIds(draft, plan.length, plan.length);
  const keys = new Map<string, TaskId>();
  plan.forEach(({ key }, at) => {
    if (key === undefined) return;
    if (keys.has(String(key))) throw invalid(`Two tasks have the key ${quoted(key)}.`);
    keys.set(String(key), ids[at] as TaskId);
  });

  const existing = new Set<TaskId>();
  const resolve = (reference: TaskRef): TaskId => {
    const planned = keys.get(String(reference));
    if (planned !== undefined) return planned;
    const id = toTaskId(reference);
    if (id === undefined) throw invalid(`${quoted(reference)} is neither a task id nor a key.`);
    existing.add(id);
    return id;
  };
  const links = plan.flatMap((planned, at) => getPlannedLinks(planned, ids[at] as TaskId, resolve));
  // What an agent adds while it works on a plan belongs to that plan.
  const orphans = ids.filter((_, at) => !plan[at]?.parent);
  const callersPlan = orphans.length > 0 ? await findCallersPlan(draft) : undefined;
  if (callersPlan !== undefined) {
    existing.add(callersPlan);
    for (const task of orphans) links.push({ task, kind: "parent", other: callersPlan });
  }
  // Checked before the new tasks are added, so that a mistyped id cannot match one of them.
  await draft.load(existing);
  for (const id of existing) draft.requireNamed(id);

  const tasks = plan.map((planned, at) =>
    buildTask(planned, ids[at] as TaskId, toIsoTime(draft.now), draft.caller.cwd),
  );
  for (const [index, task] of tasks.entries()) {
    assertTaskFits(task, { index });
    draft.add(task);
    draft.record("created", task);
    if (task.owner !== undefined) await bindAssignment(draft, task);
  }
  for (const link of links) addLink(draft, link);
  const names = new Map([...keys].map(([key, id]) => [id, quoted(key)]));
  const describeTask = (id: TaskId): string =>
    names.get(id) ?? (draft.before.get(id) ? `#${id}` : quoted(draft.require(id).subject));
  if (links.length > 0) await assertNoNewCycle(draft, ids, describeTask);
  draft.sortIdLists();
  if (existing.size > 0) await draft.loadWithContext(ids);
  return ids;
}

/** Ids for `count` new tasks, of which `working` will go in the working list. */
export async function allocateIds(draft: Draft, count: number, working: number): Promise<TaskId[]> {
  const { highestId, size } = await draft.reader.extent();
  assertListFits(size + working);
  return Array.from({ length: count }, (_, offset) => String(highestId + 1 + offset));
}

/** The links that a planned task asks for. `resolve` drops one by returning undefined. */
export function getPlannedLinks(
  planned: PlannedTask,
  id: TaskId,
  resolve: (reference: TaskRef) => TaskId | undefined,
): Link[] {
  const resolved = (references: TaskRef[] = []): TaskId[] =>
    references.flatMap((reference) => resolve(reference) ?? []);
  const parent = planned.parent === undefined || planned.parent === "" ? [] : [planned.parent];
  return [
    ...resolved(planned.blockedBy).map((other): Link => ({ task: id, kind: "blockedBy", other })),
    ...resolved(planned.blocks).map((task): Link => ({ task, kind: "blockedBy", other: id })),
    ...resolved(parent).map((other): Link => ({ task: id, kind: "parent", other })),
  ];
}

const noContent = { subject: "", description: "", priority: defaultPriority, labels: [] };

export function buildTask(
  planned: PlannedTask,
  id: TaskId,
  createdAt: string,
  cwd = ".",
): StoredTask {
  return {
    id,
    ...applyContentChanges(noContent, planned),
    owner: planned.owner || undefined,
    status: "pending",
    blocks: [],
    blockedBy: [],
    subtasks: [],
    notes: [],
    createdAt,
    ...(planned.isPlan && {
      branch: toBranchName(id, planned.subject),
      repository: identifyRepository(planned.cwd ?? cwd),
    }),
  };
}

export function quoted(text: TaskRef): string {
  return JSON.stringify(clip(String(text), 80));
}

function invalid(message: string): TaskError {
  return new TaskError("invalid_input", message);
}
