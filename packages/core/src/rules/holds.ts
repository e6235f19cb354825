import { TaskError } from "../errors.js";
import type { Attention, HoldKind, StoredTask } from "../model/task.js";
import type { Caller } from "./claims.js";

/** Why an unfinished task needs a person, if it does. */
export function getAttention(task: StoredTask, isAbandoned: boolean): Attention | undefined {
  if (task.status === "completed") return undefined;
  if (task.hold) return task.holdKind ?? "hold";
  return isAbandoned ? "abandoned" : undefined;
}

/** Only a person ends a question or a review. This guards against accidents; it is no sandbox. */
export function assertMayEndHold({ id, holdKind }: StoredTask, caller: Caller): void {
  if (!caller.isAgent || (holdKind !== "question" && holdKind !== "review")) return;
  const awaited = holdKind === "question" ? "answer its question" : "review its work";
  throw new TaskError("needs_person", `Task #${id} is waiting for a person to ${awaited}.`, {
    details: { taskId: id },
  });
}

export function assertHeldFor({ id, hold, holdKind }: StoredTask, kind: HoldKind): void {
  if (hold && holdKind === kind) return;
  const state = kind === "question" ? "has no open question" : `is not waiting for a ${kind}`;
  throw new TaskError("not_waiting", `Task #${id} ${state}.`, { details: { taskId: id } });
}
