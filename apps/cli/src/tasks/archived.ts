import type { TaskId } from "@tasks/core";
import type { Outcome } from "../framework/command.js";
import { countOf } from "../terminal/wording.js";

export function archivedOutcome(archived: TaskId[], whenNone: string): Outcome {
  const summary = `Archived ${countOf(archived.length, "task")}. See: tasks list --archived`;
  return { json: { archived }, text: () => (archived.length > 0 ? summary : whenNone) };
}
