import { compareIds } from "../model/ids.js";
import type { StoredTask, Task } from "../model/task.js";
import type { Draft } from "../operations/draft.js";
import { type Counts, collectWarnings, countStages } from "../operations/query.js";
import { getStage, toTask } from "../rules/derived-state.js";
import { chooseRows, defaultRows, type Rows } from "./rows.js";

/** A summary of the list. `shown` and `overflow` are what `chooseRows` picks from all its tasks. */
export interface Overview extends Rows {
  counts: Counts;
  /** Every task that is in progress or assigned, by id. */
  taken: Task[];
  /** As many completed tasks as there are rows, the latest first. */
  lastCompleted: Task[];
  /** Tasks that cannot be read, and blockers that exist nowhere. */
  warnings: string[];
}

export async function buildOverview(draft: Draft, rows: number = defaultRows): Promise<Overview> {
  const index = await draft.index();
  const listed = index.listed();
  const show = (task: StoredTask): Task => toTask(task, index, draft);
  const candidates = listed.map((task) => ({
    task,
    status: task.status,
    stage: getStage(task, index, draft),
    completedAt: task.status === "completed" ? task.completedAt : undefined,
  }));
  const { shown, overflow } = chooseRows(candidates, { rows, now: draft.now });
  const completed = listed.filter(({ status }) => status === "completed");
  return {
    counts: countStages(candidates.map(({ stage }) => stage)),
    shown: shown.map(({ task }) => show(task)),
    overflow,
    taken: listed.filter(isTaken).map(show),
    lastCompleted: completed.sort(latestFirst).slice(0, rows).map(show),
    warnings: collectWarnings([...index.unreadable.values()], [...listed], index),
  };
}

function isTaken({ status, owner }: StoredTask): boolean {
  return status === "in_progress" || (status === "pending" && owner !== undefined);
}

/** A task that another program completed has no time, and counts as older than those that have. */
function latestFirst(a: StoredTask, b: StoredTask): number {
  const [first, second] = [a.completedAt ?? "", b.completedAt ?? ""];
  return Number(second > first) - Number(second < first) || compareIds(b.id, a.id);
}
