import {
  formatIds,
  statuses,
  type TaskChanges,
  type TaskList,
  type TaskRef,
  type Update,
} from "@tasks/core";
import * as z from "zod/mini";
import type { Tool } from "../tool.js";
import { defineListTool } from "./define-list-tool.js";
import * as field from "./fields.js";
import { renderTaskContext, renderWithinLimit } from "./render.js";
import type { WorkTracker } from "./verification.js";

const { describeField } = field;

export const updateInput = z.strictObject({
  taskId: field.taskId,
  status: z.optional(z.enum([...statuses, "deleted"])),
  result: describeField(field.text, "The outcome, passed to tasks that wait on this one"),
  note: describeField(field.text, "Appended, for whoever works on it next"),
  subject: field.text,
  description: field.text,
  activeForm: field.text,
  owner: field.text,
  hold: describeField(field.text, "Why it cannot be done now; empty clears it"),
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
      "Change a task. Set in_progress before you work on it. To finish, set completed with a result, only when it is really done and tests pass. If you cannot do it, set hold to the reason. To split it, create subtasks with parent and end your turn.",
    inputSchema: updateInput,
    async run({ taskId, ...changes }, call) {
      const update = await updateAsAgent(list, taskId, changes);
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
      return renderWithinLimit(text, context ?? { ...task, blockerResults: [] }, renderTaskContext);
    },
  });
}

/**
 * The list stops an agent from ending a question or a review only on a handle opened with `asAgent`,
 * which the host may have left out. Other updates stay on the host's handle, which holds the claims.
 */
async function updateAsAgent(list: TaskList, id: TaskRef, changes: TaskChanges): Promise<Update> {
  const mayEndHold = changes.hold !== undefined || changes.status === "completed";
  const holdKind = mayEndHold ? (await list.get(id))?.holdKind : undefined;
  if (holdKind !== "question" && holdKind !== "review") return list.update(id, changes);
  const handle = list.as(list.agent, { asAgent: true });
  return handle.update(id, changes).finally(() => handle.close());
}

const deferredReplies = {
  completed:
    "Your result is recorded. The task stays in_progress for now: the worker that started you finishes it after its check. End your turn now.",
  released:
    "Your request to give the task back is recorded. It stays in_progress until you stop, and then the worker that started you takes it back. End your turn now.",
};

function describeUpdate({ task, changed, unblocked, deferred }: Update): string {
  const fields = changed.join(", ") || (deferred ? "(request recorded)" : "(nothing changed)");
  const lines = [`Updated task #${task.id} ${fields}`];
  if (deferred) lines.push(deferredReplies[task.claim?.report ?? "completed"]);
  if (unblocked.length > 0) lines.push(`Now ready: ${formatIds(unblocked)}`);
  return lines.join("\n");
}
