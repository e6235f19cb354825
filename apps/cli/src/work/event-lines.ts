import { clip, singleLine, type Task } from "@tasks/core";
import type { Step, WorkEvent } from "@tasks/worker";
import { formatTitle } from "../tasks/rows.js";
import { formatCount, formatDuration, formatTime } from "../terminal/format.js";
import { style } from "../terminal/style.js";

export const stepNames: Record<Step, string> = {
  plan: "being planned",
  prepare: "preparing",
  execute: "running",
  review: "being reviewed",
  merge: "queued to merge",
  check: "checking",
  guard: "running the earlier tests",
  baseline: "checking without its work",
};

/** As `formatDuration`, with tenths where whole seconds would say little. */
export function formatElapsed(milliseconds: number): string {
  return milliseconds < 9950
    ? `${(milliseconds / 1000).toFixed(1)}s`
    : formatDuration(milliseconds);
}

/** `15:00` in local time, with the date if that is not today. */
export function formatUntil(time: number): string {
  const [date, clock] = formatTime(Math.ceil(time / 60_000) * 60_000)
    .slice(0, 16)
    .split(" ");
  return formatTime(Date.now()).startsWith(date ?? "") ? `${clock}` : `${date} ${clock}`;
}

/** One line for an event, or none for those that only a live view shows. */
export function formatEvent(event: WorkEvent): string | undefined {
  switch (event.kind) {
    case "started": {
      const { list, total, concurrency, branch } = event;
      const pace = concurrency > 1 ? `, ${concurrency} at a time` : "";
      const target = branch ? `, merging into ${singleLine(branch)}` : "";
      const name = style.bold(singleLine(list));
      return `Working on ${name}: ${formatCount(total, "task")} to take${pace}${target}.`;
    }
    case "waiting":
      return event.on.length > 0
        ? `Waiting for ${formatAwaited(event.on)}.`
        : "Waiting for new tasks.";
    case "github":
      return `${style.cyan("→")} ${singleLine(event.message)}`;
    case "step":
      return `● ${formatTitle(event.task)}: ${stepNames[event.step]}${event.run ? ` (${event.run})` : ""}`;
    case "completed": {
      const how = event.unchecked
        ? style.yellow("completed outside the worker; the check did not gate it")
        : style.dim(
            `completed in ${formatElapsed(event.durationMs)}${event.task.unchanged ? ", with no change to any file" : ""}`,
          );
      return `${style.green("✓")} ${formatTitle(event.task)}: ${how}`;
    }
    case "paused":
      return `${style.yellow("‖")} ${singleLine(event.agent)} is paused until ${formatUntil(event.until)}. ${clip(singleLine(event.cause), 300)}`;
    case "question":
      return `${style.yellow("?")} ${formatTitle(event.task)}: asks: ${clip(singleLine(event.task.hold ?? ""), 300)}`;
    case "review":
      return `${style.yellow("?")} ${formatTitle(event.task)}: waits for your review`;
    case "retrying":
      return `${style.yellow("↻")} ${formatTitle(event.task)}: retrying. ${singleLine(event.failure.cause)}`;
    case "failed":
      return `${style.red("✗")} ${formatTitle(event.task)}: failed. ${clip(singleLine(event.failure.cause), 400)}`;
    case "released":
      return `${style.blue("○")} ${formatTitle(event.task)}: released. ${singleLine(event.reason)}`;
    case "lost":
      return `${style.yellow("!")} ${formatTitle(event.task)}: stopped, as the worker no longer holds it`;
    default:
      return undefined;
  }
}

function formatAwaited(tasks: Task[]): string {
  const named = tasks
    .slice(0, 5)
    .map(({ id, owner = "you", hold }) => `#${id} (${hold ? "you" : singleLine(owner)})`);
  return named.join(", ") + (tasks.length > 5 ? ` and ${tasks.length - 5} more` : "");
}
