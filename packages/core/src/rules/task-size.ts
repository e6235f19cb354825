import { TaskError } from "../errors.js";
import { limits } from "../model/limits.js";
import type { StoredTask } from "../model/task.js";
import { clip } from "../text.js";

/**
 * A result or hold up to this size is not counted, so that a task at the limit can still be
 * finished.
 */
const outcomeAllowanceBytes = 64 * 1024;

function countContentBytes(task: StoredTask): number {
  const texts = [task.subject, task.description, task.activeForm ?? "", ...task.labels];
  for (const note of task.notes) texts.push(note.text, note.author, note.at);
  if (task.metadata) texts.push(JSON.stringify(task.metadata));
  let bytes = texts.reduce((sum, text) => sum + Buffer.byteLength(text), 0);
  for (const outcome of [task.result, task.hold]) {
    const outcomeBytes = Buffer.byteLength(outcome ?? "");
    if (outcomeBytes > outcomeAllowanceBytes) bytes += outcomeBytes;
  }
  return bytes;
}

/**
 * Refuses a task that has grown past the limit. One that is already past it may shrink. `index` is
 * a new task's position in the call that adds it.
 */
export function assertTaskFits(
  task: StoredTask,
  { before, index }: { before?: StoredTask; index?: number },
): void {
  const bytes = countContentBytes(task);
  if (bytes <= limits.taskBytes || (before && bytes <= countContentBytes(before))) return;
  const reason =
    `A task holds at most 1 MB, and "${clip(task.subject, 60)}" would hold ${bytes} bytes. ` +
    "Keep long text in a file and name the file in the task";
  const details = index === undefined ? {} : { collection: "tasks", index, reason };
  throw new TaskError("limit_exceeded", `${reason}.`, { details });
}
