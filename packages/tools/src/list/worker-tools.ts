import type { TaskList } from "@tasks/core";
import * as z from "zod/mini";
import type { Tool } from "../tool.js";
import { taskAskTool } from "./ask.js";
import { createInput, taskCreateTool } from "./create.js";
import * as field from "./fields.js";
import { listInput, taskGetTool, taskListTool } from "./read.js";
import { taskUpdateTool, updateInput } from "./update.js";

const { describeField } = field;

/**
 * The tools of an agent that a worker has given one task. They offer only the fields that it
 * needs, and say nothing of claiming or planning.
 */
export function createWorkerTools(list: TaskList): Tool[] {
  return [
    {
      ...taskUpdateTool(list),
      description: "Complete your task, put it on hold, or add a note to it or to its plan.",
      inputSchema: z.extend(z.pick(updateInput, { taskId: true, result: true }), {
        status: z.optional(z.literal("completed")),
        note: describeField(field.text, "Appended. On a plan, all its later tasks get it"),
        hold: describeField(field.text, "Why it cannot be done. A person will read it"),
        addBlockedBy: describeField(field.taskIds, "Tasks that must be finished first"),
      }),
    },
    taskAskTool(list),
    {
      ...taskCreateTool(list),
      description: "Add a task for another agent. It joins your plan, if you are in one.",
      inputSchema: z.pick(createInput, {
        subject: true,
        description: true,
        blockedBy: true,
        parent: true,
      }),
    },
    taskGetTool(list),
    {
      ...taskListTool(list),
      description: "List tasks, to see whether one already covers something.",
      inputSchema: z.pick(listInput, { plan: true, search: true, offset: true }),
    },
  ];
}
