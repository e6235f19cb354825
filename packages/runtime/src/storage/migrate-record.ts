import type { TaskState } from "../base/state.js";

/**
 * Records of 0.2.0 and earlier have no labels. The worker, the planner and the CLI then marked their
 * runs in other fields, and a purge must still find those runs.
 */
export function migrateRecord(run: TaskState): TaskState {
  const labels = run.labels ? undefined : deriveLabels(run);
  return labels ? { ...run, labels } : run;
}

function deriveLabels(run: TaskState): TaskState["labels"] {
  const { starter, description, toolUseId } = run;
  if (starter === "planner") return { role: "planner" };
  if (run.type === "local_bash" && /bin\.js\W+work\W*$/.test(run.command))
    return { role: "worker" };
  if (starter !== "worker") return undefined;
  // It did not record which tasks it was about.
  if (description.startsWith("notify: ")) return { tasks: "" };
  // Only the description names all the tasks of a shared check.
  const tasks = description
    .match(/^(?:#\d+ )+/)?.[0]
    .replaceAll("#", "")
    .trim();
  const worker = toolUseId?.match(/^task:\d+:(.+)$/)?.[1];
  return tasks === undefined ? undefined : { tasks, ...(worker && { worker }) };
}
