import { openTaskList } from "@tasks/core";
import { scratchHome } from "./scratch.mjs";

/**
 * The standard list: 200-byte descriptions, each task blocked by up to two earlier ones, and the
 * oldest 30% completed. It is seeded, and ready for `list.import`. Each key is the task's id.
 */
export function workload(size, { completed = 0.3 } = {}) {
  let state = 2027;
  const random = (below) => {
    state = (state * 48_271) % 2_147_483_647;
    return state % below;
  };
  return Array.from({ length: size }, (_, at) => ({
    key: at + 1,
    subject: `Task number ${at + 1}`,
    description: `What task ${at + 1} is about. `.padEnd(200, "Some more words. "),
    status: at < size * completed ? "completed" : "pending",
    blockedBy:
      at === 0 ? [] : [...new Set(Array.from({ length: random(3) }, () => 1 + random(at)))],
  }));
}

/** A scratch home whose list holds the tasks. */
export async function homeWith(tasks) {
  const scratch = scratchHome();
  const list = await openTaskList({ ...scratch.options, oneShot: true });
  await list.import(tasks);
  await list.close();
  return scratch;
}
