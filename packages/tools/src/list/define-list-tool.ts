import { TaskError } from "@tasks/core";
import type * as z from "zod/mini";
import { defineTool, type Tool, type ToolSpecification } from "../tool.js";

/** A tool whose refusals from the list are worded for a model. */
export function defineListTool<Schema extends z.ZodMiniObject>(
  specification: ToolSpecification<Schema>,
): Tool {
  return defineTool({
    ...specification,
    run: (input, call) => specification.run(input, call).catch(reword),
  });
}

function reword(error: unknown): never {
  if (!(error instanceof TaskError)) throw error;
  const message =
    error.code === "task_not_found"
      ? `Task not found: ${error.message.replace(/^Task | not found(?=\.)/g, "")} TaskList shows what there is.`
      : // The tools have no force: it would let a model past its user's hooks and checks.
        error.message.replace(/,? or (?:use|with) force\.$/, ".");
  throw new TaskError(error.code, message, { cause: error });
}
