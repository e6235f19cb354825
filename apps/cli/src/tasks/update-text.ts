import type { Update } from "@tasks/core";
import { style } from "../terminal/style.js";
import { nowReady, titleOf } from "./rows.js";

export function formatUpdate({ task, changed, unblocked, deferred }: Update): string[] {
  const title = titleOf(task);
  const headline = (): string => {
    if (deferred)
      return `Recorded the result of ${title}. Its worker completes it after the check.`;
    if (changed.length === 0) return `No change to ${title}`;
    if (changed.includes("deleted")) return `Deleted ${title}`;
    if (changed.includes("status") && task.status === "completed") return `Completed ${title}`;
    return `Updated ${title} ${style.dim(`(${changed.join(", ")})`)}`;
  };
  return [headline(), ...nowReady(unblocked)];
}
