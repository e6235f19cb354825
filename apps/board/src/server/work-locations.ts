import type { TaskList } from "@tasks/core";
import { getReport, getWork } from "@tasks/worker";
import type { WorkLocations } from "../protocol.js";

export async function readWorkLocations(list: TaskList): Promise<WorkLocations> {
  const { tasks } = list.live().getSnapshot();
  const completed = tasks.filter((task) => task.status === "completed" && getWork(task)?.branch);
  // The report measures each task after `since`, and needs only one to find the repository.
  const since = completed.reduce(
    (latest, { completedAt = "" }) => Math.max(latest, Date.parse(completedAt) || 0),
    0,
  );
  const { missing, gitError } = await getReport({ list, since });
  const mergedByHand = completed
    .filter((task) => !gitError && getWork(task)?.unmergedBranch && !missing.includes(task.id))
    .map(({ id }) => id);
  return { missing, mergedByHand };
}
