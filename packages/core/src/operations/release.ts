import { diffTasks } from "../model/history.js";
import type { TaskId } from "../model/ids.js";
import type { Expectation } from "../model/inputs.js";
import type { StoredTask, Task } from "../model/task.js";
import { assertAsExpected } from "../rules/claims.js";
import { toTask } from "../rules/derived-state.js";
import type { Draft } from "./draft.js";
import type { Session } from "./session.js";

/** Releases the tasks in one change. */
export async function releaseTasks(
  session: Session,
  ids: TaskId[],
  expect?: Expectation,
): Promise<Task[]> {
  const released = await session.change(ids.length > 1 ? "list" : "task", async (draft) => {
    await draft.loadWithContext(ids);
    return ids.map((id) => {
      const task = draft.requireWorking(id);
      assertAsExpected(task, expect);
      return release(draft, task, session.claimed.has(id));
    });
  });
  for (const id of ids) session.claimed.delete(id);
  return released;
}

export async function releaseAgent(session: Session, owner: string): Promise<Task[]> {
  const released = await session.change("list", async (draft) => {
    const ids = await draft.reader.ownedBy(owner);
    await draft.loadWithContext(ids);
    return draft
      .readable(ids)
      .filter((task) => task.owner === owner && task.status !== "completed" && !task.archived)
      .map((task) => release(draft, task));
  });
  for (const { id } of released) session.claimed.delete(id);
  return released;
}

function release(draft: Draft, before: StoredTask, claimedBefore = false): Task {
  draft.transition(before.id, { status: "release", claimedBefore });
  const task = draft.require(before.id);
  const changes = diffTasks(before, task);
  if (Object.keys(changes).length > 0) draft.record("released", task, { changes });
  return toTask(task, draft, draft);
}
