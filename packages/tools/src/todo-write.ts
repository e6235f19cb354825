import { createTodoWriteTool, type TodoWriteOptions } from "@tasks/todo-v1";
import { refusal, type Tool } from "./tool.js";

/** `TodoWrite` for one agent, to be offered in place of the list tools. */
export function todoWriteTool(options: TodoWriteOptions = {}): Tool {
  const { handler, ...tool } = createTodoWriteTool(options);
  return {
    ...tool,
    async handler(input, { isSubagent } = {}) {
      const { text, isError } = await handler(input, isSubagent ? { agentId: "subagent" } : {});
      return isError ? refusal("invalid_input", text) : { text, isError };
    },
  };
}
