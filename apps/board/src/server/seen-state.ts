import { clip, singleLine, type TaskList, type UpdateOptions } from "@tasks/core";
import type { SeenFields } from "../requests.js";
import { BoardError } from "./errors.js";
import { requireTask } from "./task-detail.js";

/**
 * Refuses an action if the task is no longer as the person saw it. Returns the `expect` option
 * with which the list checks the status and the owner again, atomically with the change.
 */
export async function checkSeenState(
  list: TaskList,
  id: string,
  seen: SeenFields,
): Promise<UpdateOptions> {
  const task = await requireTask(list, id);
  const differences = (Object.keys(seen) as (keyof SeenFields)[])
    .filter((field) => seen[field] !== (task[field] ?? ""))
    .map((field) => describeField(field, task[field]));
  if (differences.length > 0) {
    throw new BoardError(
      "conflict",
      `#${id} has changed since you opened it: ${differences.join(", and ")}. Nothing was done.`,
    );
  }
  return { expect: { status: seen.status, owner: seen.owner } };
}

function describeField(field: string, value: string | number | undefined): string {
  if (value === undefined || value === "") return `it now has no ${field}`;
  return `its ${field} is now “${singleLine(clip(String(value), 200))}”`;
}
