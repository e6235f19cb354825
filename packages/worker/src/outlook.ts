import type { Task, TaskId } from "@tasks/core";

/** A task that the worker cannot take, and that keeps the list from being finished. */
export interface Obstacle {
  id: TaskId;
  subject: string;
  /** Such as `on hold: Needs a key`, or `assigned to alice`. */
  reason: string;
}

/** Which tasks a worker is meant for. */
export interface Reach {
  label?: string;
  isOwnName(name: string): boolean;
}

export interface Outlook {
  /** The unfinished tasks within reach. */
  remaining: Task[];
  /** Those of them that the worker can take, now or once living processes have done their part. */
  attainable: Task[];
  /** The tasks that living processes hold. */
  underWay: Task[];
  obstacles: Obstacle[];
}

export function isWithin({ label }: Reach, task: Task): boolean {
  return label === undefined || task.labels.includes(label);
}

/** A claim from a one-shot command rests on no process, so nothing says that it will ever end. */
export function isUnderWay({ stage, claim }: Task): boolean {
  return stage === "in_progress" && Boolean(claim?.holder ?? claim?.keptBy);
}

/** What a worker can expect of a list as it stands. */
export function outlookOf(tasks: Task[], reach: Reach): Outlook {
  const open = new Map<TaskId, Task>();
  for (const task of tasks) if (task.status !== "completed") open.set(task.id, task);
  const unfinished = [...open.values()];
  const remaining = unfinished.filter((task) => isWithin(reach, task));
  const underWay = unfinished.filter(isUnderWay);
  const takeable = remaining.filter((task) => hindranceOf(task, reach) === undefined);

  // Plays the list forward: a task is attainable once all that it waits for is.
  const waits = new Map(takeable.map((task) => [task, prerequisitesOf(task, open)]));
  const dependents = new Map<TaskId, Task[]>();
  for (const [task, ids] of waits) {
    for (const id of ids) dependents.get(id)?.push(task) ?? dependents.set(id, [task]);
  }
  const finishing = [...underWay, ...takeable.filter((task) => waits.get(task)?.size === 0)];
  for (const { id } of finishing) {
    for (const dependent of dependents.get(id) ?? []) {
      const left = waits.get(dependent);
      if (left?.delete(id) && left.size === 0) finishing.push(dependent);
    }
  }

  const obstacles = unfinished.flatMap((task): Obstacle[] => {
    const matters = isWithin(reach, task) || dependents.has(task.id);
    const reason = matters && hindranceOf(task, reach);
    return reason ? [{ id: task.id, subject: task.subject, reason }] : [];
  });
  for (const [id, waiting] of dependents) {
    const reason = `#${waiting[0]?.id} waits for it, but it is not in the list or cannot be read`;
    if (!open.has(id)) obstacles.push({ id, subject: "", reason });
  }
  return { remaining, attainable: finishing.slice(underWay.length), underWay, obstacles };
}

function hindranceOf(task: Task, reach: Reach): string | undefined {
  const { stage, hold, owner } = task;
  if (stage === "in_progress") return owner ? `in progress, with ${owner}` : "in progress";
  if (hold) return `on hold: ${hold}`;
  if (owner !== undefined && !task.abandoned && !reach.isOwnName(owner)) {
    return `assigned to ${owner}`;
  }
  return isWithin(reach, task) ? undefined : `not labelled ${reach.label}`;
}

function prerequisitesOf(task: Task, open: Map<TaskId, Task>): Set<TaskId> {
  const ids = new Set([...task.openBlockers, ...task.openSubtasks]);
  const seen = new Set<TaskId>();
  for (let id = task.blockedAncestor; id !== undefined && !seen.has(id); ) {
    seen.add(id);
    const ancestor = open.get(id);
    for (const other of ancestor && !ancestor.hold ? ancestor.openBlockers : [id]) ids.add(other);
    id = ancestor?.blockedAncestor;
  }
  return ids;
}
