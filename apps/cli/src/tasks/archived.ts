import type { TaskId } from "@tasks/core";
import type { Outcome } from "../framework/command.js";
import { formatCount } from "../terminal/format.js";

export function toArchivedOutcome(archived: TaskId[], whenNone: string): Outcome {
  const summary = `Archived ${formatCount(archived.length, "task")}. See: tasks list --archived`;
  return { json: { archived }, text: () => (archived.length > 0 ? summary : whenNone) };
}
