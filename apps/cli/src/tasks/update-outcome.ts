import type { Update } from "@tasks/core";
import type { Outcome } from "../framework/command.js";
import { style } from "../terminal/style.js";
import { formatNowReady, formatTitle } from "./rows.js";

export function updateOutcome(updates: Update[]): Outcome {
  const unblocked = [...new Set(updates.flatMap((update) => update.unblocked))];
  const tasks = updates.map(({ task }) => task);
  return {
    json: updates.length === 1 ? updates[0] : { tasks, unblocked },
    text: () => [...updates.map(formatUpdate), ...formatNowReady(unblocked)],
  };
}

function formatUpdate({ task, changed, deferred }: Update): string {
  const title = formatTitle(task);
  if (deferred && task.claim?.report === "released") {
    return `Recorded that you gave back ${title}. Its worker takes it back when you stop.`;
  }
  if (deferred) return `Recorded the result of ${title}. Its worker completes it after the check.`;
  if (changed.length === 0) return `No change to ${title}`;
  if (changed.includes("deleted")) return `Deleted ${title}`;
  if (changed.includes("status") && task.status === "completed") return `Completed ${title}`;
  return `Updated ${title} ${style.dim(`(${changed.join(", ")})`)}`;
}
