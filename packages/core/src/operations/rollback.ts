import type { TaskId } from "../model/ids.js";
import type { Draft } from "./draft.js";
import { removeAllLinks } from "./links.js";

/** Undoes a creation that a hook refused or never finished checking. */
export async function rollBack(draft: Draft, ids: TaskId[]): Promise<void> {
  await draft.load(ids);
  for (const task of draft.readable(ids).filter(({ provisional }) => provisional)) {
    await removeAllLinks(draft, task);
    draft.delete(task.id, false);
    draft.record("rolled_back", task, { task });
  }
}
