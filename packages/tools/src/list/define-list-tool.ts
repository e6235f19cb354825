import { TaskError } from "@tasks/core";
import type * as z from "zod/mini";
import { defineTool, type Tool, type ToolSpecification } from "../tool.js";

/** Like `defineTool`, but tells the model what to do about an unknown task id. */
export function defineListTool<Schema extends z.ZodMiniObject>(
  specification: ToolSpecification<Schema>,
): Tool {
  return defineTool({
    ...specification,
    run: (input, call) => specification.run(input, call).catch(addNextStep),
  });
}

function addNextStep(error: unknown): never {
  if (!(error instanceof TaskError) || error.code !== "task_not_found") throw error;
  const { taskId } = error.details;
  const cause = taskId === undefined ? error.message : `#${taskId}.`;
  const message = `Task not found: ${cause} TaskList shows the existing tasks.`;
  throw new TaskError(error.code, message, { cause: error, details: error.details });
}
