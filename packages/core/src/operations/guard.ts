import { timeOf } from "../rules/transitions.js";
import { newTask, nextIds } from "./creation.js";
import type { Draft } from "./draft.js";

/** Claude Code deletes a list once all its tasks are completed. One hidden open task stops that. */
export async function addGuard(draft: Draft): Promise<void> {
  const guard = (await draft.index()).working().find((task) => task.guard);
  if (guard?.status === "pending") return;
  const [id] = await nextIds(draft, 1, 0);
  const content = {
    subject: "Keep this list",
    description: "While this hidden task is pending, Claude Code does not delete completed tasks.",
    metadata: { _internal: true },
  };
  draft.add({ ...newTask(content, id as string, timeOf(draft)), guard: true });
}
