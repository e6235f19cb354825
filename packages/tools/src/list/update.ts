import { formatIds, statuses, type TaskList, type Update } from "@tasks/core";
import * as z from "zod/mini";
import type { Tool } from "../tool.js";
import { defineListTool } from "./define-list-tool.js";
import * as field from "./fields.js";
import { renderWithinLimit, taskContext } from "./render.js";
import type { WorkTracker } from "./verification.js";

const { describeField } = field;

const updateInput = z.strictObject({
  taskId: field.taskId,
  status: z.optional(z.enum([...statuses, "deleted"])),
  result: describeField(field.text, "The outcome, passed to tasks that wait on this one"),
  note: describeField(field.text, "Appended, for whoever works on it next"),
  subject: field.text,
  description: field.text,
  activeForm: field.text,
  owner: field.text,
  hold: describeField(field.text, "A reason not to hand it out; empty clears it"),
  priority: field.priority,
  labels: field.texts,
  addBlocks: field.taskIds,
  addBlockedBy: field.taskIds,
  removeBlockedBy: field.taskIds,
  metadata: describeField(field.metadata, "Merged by key; null removes a key"),
});

export function taskUpdateTool(list: TaskList, tracker?: WorkTracker): Tool {
  return defineListTool({
    name: "TaskUpdate",
    description:
      "Change a task. Set in_progress before you work on it. Set completed at once when it is done, and only when really done: if tests fail or work remains, leave it open and add a note. To give a task up, set pending and an empty owner.",
    inputSchema: updateInput,
    async run({ taskId, ...changes }, call) {
      const update = await list.update(taskId, changes);
      const { task, changed } = update;
      const text = describeUpdate(update);
      if (!changed.includes("status") && changes.status !== "in_progress") return text;
      if (task.status === "pending") return text;
      tracker?.add(task);
      if (task.status === "completed") {
        const nudge = await tracker?.nudge(call);
        return nudge ? `${text}\n\n${nudge}` : text;
      }
      // Starting a task claims it, so the result includes the same context as TaskClaim's.
      const mayHaveBlockers = task.blockedBy.length > 0 || task.parent !== undefined;
      const context = mayHaveBlockers ? await list.get(task.id) : undefined;
      return renderWithinLimit(text, context ?? { ...task, blockerResults: [] }, taskContext);
    },
  });
}

function describeUpdate({ task, changed, unblocked, deferred }: Update): string {
  const lines = [`Updated task #${task.id} ${changed.join(", ") || "(nothing changed)"}`];
  if (deferred) {
    lines.push(
      "Your result is recorded. The task stays in_progress for now: the worker that started you finishes it after its check. Do not try to complete it again.",
    );
  }
  if (unblocked.length > 0) lines.push(`Now ready: ${formatIds(unblocked)}`);
  return lines.join("\n");
}
