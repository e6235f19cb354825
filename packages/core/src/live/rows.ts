import type { Status, Task } from "../model/task.js";
import { wallClockMs } from "../time.js";

/** How long a completed task stays at the top. */
const recentMs = 30_000;

export const defaultRows = 10;

type Ranked = Pick<Task, "status" | "stage" | "completedAt">;

export interface Rows<Row = Task> {
  shown: Row[];
  /** Such as `… +2 in progress, 3 pending, 1 completed`. Absent when all tasks fit. */
  overflow?: string;
}

/**
 * Chooses what to show of a list. All of it stays in id order if it fits. Otherwise: just
 * completed, in progress, pending and free, pending and blocked, completed earlier.
 */
export function chooseRows<Row extends Ranked>(
  tasks: readonly Row[],
  { rows = defaultRows, now = wallClockMs() }: { rows?: number; now?: number } = {},
): Rows<Row> {
  if (tasks.length <= rows) return { shown: [...tasks] };
  const groups: Row[][] = [[], [], [], [], []];
  for (const task of tasks) groups[getRank(task, now)]?.push(task);
  const ranked = groups.flat();

  const hidden: Record<Status, number> = { in_progress: 0, pending: 0, completed: 0 };
  for (const task of ranked.slice(rows)) hidden[task.status]++;
  const parts = Object.entries(hidden)
    .filter(([, count]) => count > 0)
    .map(([status, count]) => `${count} ${status.replace("_", " ")}`);
  return { shown: ranked.slice(0, rows), overflow: `… +${parts.join(", ")}` };
}

function getRank({ status, stage, completedAt }: Ranked, now: number): number {
  if (status === "completed")
    return completedAt && now - Date.parse(completedAt) < recentMs ? 0 : 4;
  if (status === "in_progress") return 1;
  return stage === "blocked" || stage === "on_hold" ? 3 : 2;
}
