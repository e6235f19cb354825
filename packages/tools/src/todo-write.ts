import { createTodoWriteTool, TodoError, type TodoWriteOptions } from "@tasks/todo-v1";
import { maxResultBytes, toSafeLine, truncateToFit } from "./text.js";
import { defineTool, type Tool } from "./tool.js";

/** `TodoWrite` for one agent, to be offered in place of the list tools. */
export function todoWriteTool(options: TodoWriteOptions = {}): Tool {
  const { handler, ...tool } = createTodoWriteTool(options);
  return defineTool({
    ...tool,
    async run(input, { isSubagent }) {
      const result = await handler(input, isSubagent ? { agentId: "subagent" } : {});
      if (result.isError) throw new TodoError(result.code, result.text);
      const lines = result.text.split("\n").map((line) => toSafeLine(line));
      return truncateToFit(lines, maxResultBytes).join("\n");
    },
  });
}
