import { formatIds, statuses, type TaskList, type Update } from "@tasks/core";
import * as z from "zod/mini";
import type { Tool } from "../tool.js";
import * as field from "./fields.js";
import { defineListTool } from "./refusals.js";
import { briefing, taskContext } from "./render.js";
import type { OwnWork } from "./verification.js";

const { described } = field;

const updateInput = z.strictObject({
  taskId: field.taskId,
  status: z.optional(z.enum([...statuses, "deleted"])),
  result: described(field.text, "The outcome, passed to tasks that wait on this one"),
  note: described(field.text, "Appended, for whoever works on it next"),
  subject: field.text,
  description: field.text,
  activeForm: field.text,
  owner: field.text,
  hold: described(field.text, "A reason not to hand it out; empty clears it"),
  priority: field.priority,
  labels: field.texts,
  addBlocks: field.taskIds,
  addBlockedBy: field.taskIds,
  removeBlockedBy: field.taskIds,
  metadata: described(field.metadata, "Merged by key; null removes a key"),
});

export function taskUpdateTool(list: TaskList, ownWork?: OwnWork): Tool {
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
      ownWork?.add(task);
      if (task.status === "completed") {
        const nudge = await ownWork?.nudge(call);
        return nudge ? `${text}\n\n${nudge}` : text;
      }
      // Starting a task is a claim, so its taker gets what a claim gives.
      const hasPast = task.blockedBy.length > 0 || task.parent !== undefined;
      const context = hasPast ? await list.get(task.id) : undefined;
      return briefing(text, context ?? { ...task, blockerResults: [] }, taskContext);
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
