import { singleLine, type Task } from "@tasks/core";
import type { Step, WorkEvent } from "@tasks/worker";
import { titleOf } from "../tasks/rows.js";
import { style } from "../terminal/style.js";
import { countOf, formatDuration } from "../terminal/wording.js";

export const stepNames: Record<Step, string> = {
  prepare: "preparing",
  execute: "running",
  merge: "merging",
  check: "checking",
};

/** As `formatDuration`, with tenths where whole seconds would say little. */
export function formatElapsed(milliseconds: number): string {
  return milliseconds < 9950
    ? `${(milliseconds / 1000).toFixed(1)}s`
    : formatDuration(milliseconds);
}

/** One line for an event, or none for those that only a live view shows. */
export function lineOf(event: WorkEvent): string | undefined {
  switch (event.kind) {
    case "started": {
      const { list, total, concurrency, branch } = event;
      const pace = concurrency > 1 ? `, ${concurrency} at a time` : "";
      const target = branch ? `, merging into ${singleLine(branch)}` : "";
      const name = style.bold(singleLine(list));
      return `Working on ${name}: ${countOf(total, "task")} to take${pace}${target}.`;
    }
    case "waiting":
      return event.on.length > 0 ? `Waiting for ${holdersOf(event.on)}.` : "Waiting for new tasks.";
    case "step":
      return `● ${titleOf(event.task)}: ${stepNames[event.step]}${event.run ? ` (${event.run})` : ""}`;
    case "completed": {
      const how = event.unchecked
        ? style.yellow("completed past the worker, unchecked")
        : style.dim(`completed in ${formatElapsed(event.durationMs)}`);
      return `${style.green("✓")} ${titleOf(event.task)}: ${how}`;
    }
    case "retrying":
      return `${style.yellow("↻")} ${titleOf(event.task)}: retrying. ${singleLine(event.failure.cause)}`;
    case "failed":
      return `${style.red("✗")} ${titleOf(event.task)}: failed. ${singleLine(event.failure.cause)}`;
    case "released":
      return `${style.blue("○")} ${titleOf(event.task)}: released. ${singleLine(event.reason)}`;
    case "lost":
      return `${style.yellow("!")} ${titleOf(event.task)}: stopped, as the worker no longer holds it`;
    default:
      return undefined;
  }
}

function holdersOf(tasks: Task[]): string {
  const named = tasks.slice(0, 5).map(({ id, owner = "" }) => `#${id} (${singleLine(owner)})`);
  return named.join(", ") + (tasks.length > 5 ? ` and ${tasks.length - 5} more` : "");
}
