import type { TaskId } from "../model/ids.js";
import { isReadable, type StoredTask } from "../model/task.js";
import { type ClaimContext, isAbandoned } from "./claims.js";
import { getTaskId, getWaits, type Milestone, toEnd } from "./cycles.js";
import { findPlan } from "./plans.js";
import { type Graph, isEmptyPlan, isOpen, isWorkable } from "./readiness.js";

/** A task that a worker cannot take, and that keeps the list from being finished. */
export interface Obstacle {
  id: TaskId;
  subject: string;
  kind:
    | "failed"
    | "question"
    | "review"
    | "hold"
    | "in_progress"
    | "assigned"
    | "label"
    | "plan"
    | "missing";
  /** Such as `on hold: Needs a key`, or `assigned to alice`. */
  reason: string;
}

export interface AttainableTask {
  id: TaskId;
  priority: number;
  /** The number of tasks in the longest chain that starts with this one. */
  chainLength: number;
  /** It can be claimed now. */
  isReady: boolean;
}

/** What a worker can expect of a list as it stands. */
export interface Forecast {
  /** The unfinished tasks that the worker is meant for. */
  remaining: TaskId[];
  /** Those that it can claim, now or after other live processes finish their tasks. */
  attainable: AttainableTask[];
  /** The tasks that living processes hold, where waiting for them may give the worker more to do. */
  awaited: TaskId[];
  obstacles: Obstacle[];
}

export interface ForecastQuery {
  label?: string;
  plan?: TaskId;
  /** The names that the worker claims under. */
  owners: readonly string[];
  /** True for a task that cannot end before the worker does, such as that of its caller. */
  isWaitingForWorker(task: StoredTask): boolean;
}

/** Simulates working through the list, using the same wait graph as the cycle check. */
export function forecast(
  listed: readonly StoredTask[],
  query: ForecastQuery,
  graph: Graph,
  context: ClaimContext,
): Forecast {
  const unfinished = listed.filter(isOpen);
  const isWanted = (task: StoredTask): boolean => !findMismatch(task, query, graph);
  // A one-shot command's claim is tied to no process, so there is no reason to expect it to end.
  const running = unfinished.filter(
    (task) =>
      task.status === "in_progress" &&
      Boolean(task.claim?.holder ?? task.claim?.keptBy) &&
      !isAbandoned(task, context) &&
      !query.isWaitingForWorker(task),
  );
  const obstacles = new Map<TaskId, Obstacle>();
  for (const task of unfinished) {
    const cause = findObstacle(task, query, context) ?? findMismatch(task, query, graph);
    if (cause) obstacles.set(task.id, { id: task.id, subject: task.subject, ...cause });
  }
  const claimable = unfinished.filter(({ id }) => !obstacles.has(id));
  const { order, waiters } = simulate(claimable, running, graph);

  const chainLengths = new Map<Milestone, number>();
  for (const milestone of order.reverse()) {
    let longest = 0;
    for (const waiter of waiters.get(milestone) ?? []) {
      longest = Math.max(longest, chainLengths.get(waiter) ?? 0);
    }
    chainLengths.set(milestone, longest + (isEnd(milestone) ? 1 : 0));
  }
  const attainable = claimable.flatMap((task): AttainableTask[] => {
    const { id, priority } = task;
    const chainLength = chainLengths.get(toEnd(id));
    return chainLength ? [{ id, priority, chainLength, isReady: isWorkable(task, graph) }] : [];
  });

  const matters = (task: StoredTask): boolean =>
    isWanted(task) || waiters.has(toEnd(task.id)) || waiters.has(`start ${task.id}`);
  const relevantObstacles = unfinished.filter(matters).flatMap(({ id }) => obstacles.get(id) ?? []);
  const listedIds = new Set(listed.map(({ id }) => id));
  for (const [milestone, [waiter]] of waiters) {
    const id = getTaskId(milestone);
    if (!waiter || !isEnd(milestone) || listedIds.has(id)) continue;
    const reason = `#${getTaskId(waiter)} waits for it, but it is not in the list or cannot be read`;
    relevantObstacles.push({ id, subject: "", kind: "missing", reason });
  }
  return {
    remaining: unfinished.filter(isWanted).map(({ id }) => id),
    attainable,
    awaited: running
      .filter((task) => isWanted(task) || (chainLengths.get(toEnd(task.id)) ?? 0) > 1)
      .map(({ id }) => id),
    obstacles: relevantObstacles,
  };
}

/** Topologically sorts the starts and ends that can be reached, and maps each to those it delays. */
function simulate(
  claimable: StoredTask[],
  running: StoredTask[],
  graph: Graph,
): { order: Milestone[]; waiters: Map<Milestone, Milestone[]> } {
  const order = running.map(({ id }) => toEnd(id));
  const waiters = new Map<Milestone, Milestone[]>();
  const openWaits = new Map<Milestone, number>();
  const pending = new Set(claimable.map(({ id }) => toEnd(id)));
  for (const milestone of pending) {
    const task = graph.get(getTaskId(milestone));
    if (!isReadable(task) || task.hold) continue;
    const waits = getWaits(milestone, graph)
      .map(({ on }) => on)
      .filter((on) => (isEnd(on) ? isOpen(graph.get(getTaskId(on))) : graph.get(getTaskId(on))));
    for (const on of waits) {
      waiters.get(on)?.push(milestone) ?? waiters.set(on, [milestone]);
      if (!isEnd(on)) pending.add(on);
    }
    openWaits.set(milestone, waits.length);
    if (waits.length === 0) order.push(milestone);
  }
  for (const milestone of order) {
    for (const waiter of waiters.get(milestone) ?? []) {
      const left = (openWaits.get(waiter) ?? 0) - 1;
      openWaits.set(waiter, left);
      if (left === 0) order.push(waiter);
    }
  }
  return { order, waiters };
}

function isEnd(milestone: Milestone): boolean {
  return milestone.startsWith("end");
}

function findObstacle(
  task: StoredTask,
  { owners }: ForecastQuery,
  context: ClaimContext,
): Pick<Obstacle, "kind" | "reason"> | undefined {
  const { status, hold, holdKind, owner } = task;
  const isOwned = !isAbandoned(task, context);
  if (status === "in_progress" && isOwned) {
    return { kind: "in_progress", reason: owner ? `in progress, with ${owner}` : "in progress" };
  }
  if (hold) return { kind: holdKind ?? "hold", reason: `on hold: ${hold}` };
  if (owner !== undefined && isOwned && !owners.includes(owner)) {
    return { kind: "assigned", reason: `assigned to ${owner}` };
  }
  if (!isEmptyPlan(task)) return undefined;
  return { kind: "plan", reason: "a plan with no tasks" };
}

/** Why the worker is not meant for a task. */
function findMismatch(
  task: StoredTask,
  { label, plan }: ForecastQuery,
  graph: Graph,
): Pick<Obstacle, "kind" | "reason"> | undefined {
  if (plan !== undefined && findPlan(task, graph) !== plan)
    return { kind: "plan", reason: `not part of the plan #${plan}` };
  if (label === undefined || task.labels.includes(label)) return undefined;
  return { kind: "label", reason: `not labelled ${label}` };
}
