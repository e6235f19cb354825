import type { StoredTask } from "../model/task.js";
import type { Draft } from "./draft.js";

/** Ties a task to its owner's process, when the owner's name ends with that process. */
export async function bindAssignment(draft: Draft, task: StoredTask): Promise<void> {
  if (task.owner === undefined || task.status === "completed") return;
  const holder = await draft.reader.holderOf(task.owner);
  if (holder !== undefined) task.claim = { ...task.claim, holder };
}
