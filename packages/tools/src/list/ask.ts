import type { TaskList } from "@tasks/core";
import * as z from "zod/mini";
import type { Tool } from "../tool.js";
import { defineListTool } from "./define-list-tool.js";
import * as field from "./fields.js";

export function taskAskTool(list: TaskList): Tool {
  return defineListTool({
    name: "TaskAsk",
    description:
      "Ask a person a question that blocks a task, then end your turn. The task is on hold until they answer.",
    inputSchema: z.strictObject({ taskId: field.taskId, question: z.string() }),
    async run({ taskId, question }) {
      const { id, claim } = await list.ask(taskId, question);
      const next = claim?.supervised
        ? "End your turn now. Your work is kept, and you will be resumed with the answer."
        : "The answer will follow a later tool result. Until then, work on another task or end your turn.";
      return `Asked a question on task #${id}. It is on hold until a person answers.\n${next}`;
    },
  });
}
