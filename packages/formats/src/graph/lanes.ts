import type { Task } from "@tasks/core";
import type { Dependencies } from "./traversal.js";

/** With more lanes, the lines are harder to follow than the ids beside them. */
const maxLanes = 12;

/** One row of the drawing: the lines to the left and to the right of the task's own mark. */
export interface LaneRow {
  left: string;
  right: string;
}

/**
 * Draws edges as `git log --graph` does: a task has a lane from its own row down to the last task
 * that waits for it. Returns `undefined` when that would be too wide.
 */
export function drawLanes(tasks: Task[], dependencies: Dependencies): LaneRow[] | undefined {
  const lastRows = new Map<Task, number>();
  for (const [row, task] of tasks.entries()) {
    for (const source of dependencies.get(task) ?? []) lastRows.set(source, row);
  }

  const lanes: (Task | undefined)[] = [];
  const rows: LaneRow[] = [];
  for (const [row, task] of tasks.entries()) {
    const sources = new Set(dependencies.get(task));
    const joins = lanes.map((lane) => lane !== undefined && sources.has(lane));
    const ends = lanes.map((lane) => lane !== undefined && lastRows.get(lane) === row);
    const own = ends.includes(true) ? ends.indexOf(true) : [...lanes, undefined].indexOf(undefined);
    if (own >= maxLanes) return undefined;

    const first = joins.includes(true) ? Math.min(own, joins.indexOf(true)) : own;
    const last = Math.max(own, joins.lastIndexOf(true));
    const cells = Array.from({ length: Math.max(lanes.length, own + 1) }, (_, column) => {
      const gap = column >= first && column < last ? "─" : " ";
      if (!joins[column]) return (lanes[column] ? "│" : gap) + gap;
      const side = column === first ? 0 : column === last ? 2 : 1;
      return (ends[column] ? "╰┴╯" : "├┼┤").charAt(side) + gap;
    });
    rows.push({ left: cells.slice(0, own).join(""), right: cells.slice(own).join("").slice(1) });

    for (const [column, isEnding] of ends.entries()) if (isEnding) lanes[column] = undefined;
    if ((lastRows.get(task) ?? 0) > row) lanes[own] = task;
  }
  return rows;
}

/** Returns the connected components, followed by one group of all the tasks with no edges. */
export function groupConnected(tasks: Task[], dependencies: Dependencies): Task[][] {
  const neighbours = new Map([...dependencies].map(([task, sources]) => [task, [...sources]]));
  for (const [task, sources] of dependencies) {
    for (const source of sources) neighbours.get(source)?.push(task);
  }

  const alone: Task[] = [];
  const groups = new Map<Task, Task[]>();
  for (const task of tasks) {
    if (!groups.has(task)) {
      const group = neighbours.get(task)?.length === 0 ? alone : [];
      const reached = new Set([task]);
      for (const member of reached) {
        groups.set(member, group);
        for (const neighbour of neighbours.get(member) ?? []) reached.add(neighbour);
      }
    }
    groups.get(task)?.push(task);
  }
  const connected = [...new Set(groups.values())].filter((group) => group !== alone);
  return alone.length > 0 ? [...connected, alone] : connected;
}
