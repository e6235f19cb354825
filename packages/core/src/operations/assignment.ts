import type { StoredTask } from "../model/task.js";
import type { Draft } from "./draft.js";

/** If the owner has a generated name, makes the assignment end when the owner's process exits. */
export async function bindAssignment(draft: Draft, task: StoredTask): Promise<void> {
  if (task.owner === undefined || task.status === "completed") return;
  const holder = await draft.reader.holderOf(task.owner);
  if (holder !== undefined) task.claim = { ...task.claim, holder };
}
