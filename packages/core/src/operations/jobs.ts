import { TaskError } from "../errors.js";
import type { TaskId } from "../model/ids.js";
import type { CompletionHookOptions, JobUpdate } from "../model/inputs.js";
import { deepCopy } from "../model/values.js";
import { wasStartedBy } from "../rules/claims.js";
import { recordRun } from "./own-claims.js";
import type { Session } from "./session.js";
import { commitUpdate, draftUpdate, type Update } from "./update.js";

/** Stores a job together with its task's status. The caller's claim is the fencing token. */
export function saveJob(session: Session, id: TaskId, update: JobUpdate): Promise<Update> {
  const { job, run, holdKind, ...changes } = update;
  return commitUpdate(session, async (draft) => {
    await draft.loadWithContext([id]);
    const task = draft.requireWorking(id);
    if (task.status === "pending" || !wasStartedBy(task, draft.caller)) {
      const details = { taskId: id, owner: task.owner };
      throw new TaskError("not_owner", `This handle does not hold task #${id}.`, { details });
    }
    // A task that was completed by force stays completed.
    const status = task.status === "completed" ? undefined : changes.status;
    const owner = status === "pending" ? "" : undefined;
    return draftUpdate(
      draft,
      id,
      { ...changes, status, owner, fromWorker: true, noteKind: "status" },
      (edited) => {
        edited.job = deepCopy(job);
        edited.verdict = undefined;
        if (changes.hold) edited.holdKind = holdKind;
        if (run) recordRun(draft, edited, run);
      },
    );
  });
}

/** Runs the `TaskCompleted` hooks in a folder, as if the task were being completed. */
export async function runCompletionHooks(
  session: Session,
  id: TaskId,
  { cwd, result, wrap }: CompletionHookOptions,
): Promise<void> {
  const hooks = session.hooks.for("TaskCompleted", wrap);
  if (hooks.length === 0) return;
  const { update } = await session.read((draft) =>
    draftUpdate(draft, id, { status: "completed", result, force: true }),
  );
  await session.hooks.run(hooks, "TaskCompleted", update.task, session, cwd);
}
