import type { Counts, TaskList } from "@tasks/core";
import * as z from "zod/mini";
import { toSafeLine } from "../text.js";
import type { Tool } from "../tool.js";
import { defineListTool } from "./define-list-tool.js";
import * as field from "./fields.js";
import { renderTaskDetails, renderWithinLimit } from "./render.js";
import type { WorkTracker } from "./verification.js";

const { describeField } = field;

const claimInput = z.strictObject({
  taskId: z.optional(field.taskId),
  label: describeField(field.text, "Only a task with this label"),
  wait: describeField(field.count, "Milliseconds to wait for one"),
});

export function taskClaimTool(list: TaskList, maxWaitMs: number, tracker?: WorkTracker): Tool {
  return defineListTool({
    name: "TaskClaim",
    description: `Take the next ready task, or the one named, and set it in_progress as yours. No other agent can get the same task. Returns it with its notes and its blockers' results. Finish it with TaskUpdate. Waits ${maxWaitMs} ms at most.`,
    inputSchema: claimInput,
    async run({ taskId, label, wait = 0 }, { signal }) {
      if (signal?.aborted) return cancelled;
      const task = await list.claim({
        id: taskId,
        label,
        wait: Math.min(wait, maxWaitMs),
        signal,
      });
      if (signal?.aborted) {
        // The claim raced with the cancellation. The caller will never see it, so release it.
        if (task) await list.release(task.id);
        return cancelled;
      }
      if (!task) return explainNothingReady(await list.counts(), label);
      tracker?.add(task);
      return renderWithinLimit(
        `Claimed task #${task.id}: ${toSafeLine(task.subject)}`,
        task,
        renderTaskDetails,
      );
    },
  });
}

const cancelled = "No task is ready. The call was cancelled.";

function explainNothingReady({ total, completed, ...open }: Counts, label?: string): string {
  const opening = `No task is ready${label ? ` with the label ${toSafeLine(label)}` : ""}.`;
  if (total === 0) return `${opening} The list is empty.`;
  if (completed === total) return `${opening} Every task is completed.`;
  const stages = Object.entries(open).flatMap(([stage, count]) =>
    count > 0 ? `${count} ${stage.replace("_", " ")}` : [],
  );
  return `${opening} Unfinished: ${stages.join(", ")}. To wait for one, call TaskClaim with wait.`;
}
