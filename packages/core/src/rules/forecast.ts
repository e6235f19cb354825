import type { TaskId } from "../model/ids.js";
import { isReadable, type StoredTask } from "../model/task.js";
import { isAbandoned, type Present } from "./claims.js";
import { endOf, type Moment, taskOf, waitsOf } from "./cycles.js";
import { type Graph, isOpen, isWorkable } from "./readiness.js";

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
  /** Those that it can take, now or once living processes have finished their tasks. */
  attainable: AttainableTask[];
  /** The tasks that living processes hold, where waiting for them may give the worker more to do. */
  awaited: TaskId[];
  obstacles: Obstacle[];
}

export interface ForecastQuery {
  label?: string;
  /** The names that the worker claims under. */
  owners: readonly string[];
  /** True for a task that cannot end before the worker does, such as that of its caller. */
  isWaitingForWorker(task: StoredTask): boolean;
}

/** Plays the list forward, using the same waits as the cycle check. */
export function forecast(
  listed: readonly StoredTask[],
  query: ForecastQuery,
  graph: Graph,
  present: Present,
): Forecast {
  const unfinished = listed.filter(isOpen);
  const hasLabel = (task: StoredTask): boolean =>
    query.label === undefined || task.labels.includes(query.label);
  // A claim from a one-shot command rests on no process, so nothing says that it will ever end.
  const running = unfinished.filter(
    (task) =>
      task.status === "in_progress" &&
      Boolean(task.claim?.holder ?? task.claim?.keptBy) &&
      !isAbandoned(task, present) &&
      !query.isWaitingForWorker(task),
  );
  const obstacles = new Map<TaskId, Obstacle>();
  for (const task of unfinished) {
    const cause = findObstacle(task, query, present);
    if (cause) obstacles.set(task.id, { id: task.id, subject: task.subject, ...cause });
  }
  const takeable = unfinished.filter(({ id }) => !obstacles.has(id));
  const { order, waiters } = playForward(takeable, running, graph);

  const chainLengths = new Map<Moment, number>();
  for (const moment of order.reverse()) {
    let longest = 0;
    for (const waiter of waiters.get(moment) ?? []) {
      longest = Math.max(longest, chainLengths.get(waiter) ?? 0);
    }
    chainLengths.set(moment, longest + (isEnd(moment) ? 1 : 0));
  }
  const attainable = takeable.flatMap((task): AttainableTask[] => {
    const { id, priority } = task;
    const chainLength = chainLengths.get(endOf(id));
    return chainLength ? [{ id, priority, chainLength, isReady: isWorkable(task, graph) }] : [];
  });

  const matters = (task: StoredTask): boolean =>
    hasLabel(task) || waiters.has(endOf(task.id)) || waiters.has(`start ${task.id}`);
  const inTheWay = unfinished.filter(matters).flatMap(({ id }) => obstacles.get(id) ?? []);
  const listedIds = new Set(listed.map(({ id }) => id));
  for (const [moment, [waiter]] of waiters) {
    const id = taskOf(moment);
    if (!waiter || !isEnd(moment) || listedIds.has(id)) continue;
    const reason = `#${taskOf(waiter)} waits for it, but it is not in the list or cannot be read`;
    inTheWay.push({ id, subject: "", kind: "missing", reason });
  }
  return {
    remaining: unfinished.filter(hasLabel).map(({ id }) => id),
    attainable,
    awaited: running
      .filter((task) => hasLabel(task) || (chainLengths.get(endOf(task.id)) ?? 0) > 1)
      .map(({ id }) => id),
    obstacles: inTheWay,
  };
}

/** Topologically sorts the starts and ends that can be reached, and maps each to those it delays. */
function playForward(
  takeable: StoredTask[],
  running: StoredTask[],
  graph: Graph,
): { order: Moment[]; waiters: Map<Moment, Moment[]> } {
  const order = running.map(({ id }) => endOf(id));
  const waiters = new Map<Moment, Moment[]>();
  const openWaits = new Map<Moment, number>();
  const pending = new Set(takeable.map(({ id }) => endOf(id)));
  for (const moment of pending) {
    const task = graph.get(taskOf(moment));
    if (!isReadable(task) || task.hold) continue;
    const waits = waitsOf(moment, graph)
      .map(({ on }) => on)
      .filter((on) => (isEnd(on) ? isOpen(graph.get(taskOf(on))) : graph.get(taskOf(on))));
    for (const on of waits) {
      waiters.get(on)?.push(moment) ?? waiters.set(on, [moment]);
      if (!isEnd(on)) pending.add(on);
    }
    openWaits.set(moment, waits.length);
    if (waits.length === 0) order.push(moment);
  }
  for (const moment of order) {
    for (const waiter of waiters.get(moment) ?? []) {
      const left = (openWaits.get(waiter) ?? 0) - 1;
      openWaits.set(waiter, left);
      if (left === 0) order.push(waiter);
    }
  }
  return { order, waiters };
}

function isEnd(moment: Moment): boolean {
  return moment.startsWith("end");
}

function findObstacle(
  task: StoredTask,
  { label, owners }: ForecastQuery,
  present: Present,
): Pick<Obstacle, "kind" | "reason"> | undefined {
  const { status, hold, holdKind, owner } = task;
  const isOwned = !isAbandoned(task, present);
  if (status === "in_progress" && isOwned) {
    return { kind: "in_progress", reason: owner ? `in progress, with ${owner}` : "in progress" };
  }
  if (hold) return { kind: holdKind ?? "hold", reason: `on hold: ${hold}` };
  if (owner !== undefined && isOwned && !owners.includes(owner)) {
    return { kind: "assigned", reason: `assigned to ${owner}` };
  }
  if (label === undefined || task.labels.includes(label)) return undefined;
  return { kind: "label", reason: `not labelled ${label}` };
}
