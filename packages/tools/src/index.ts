export { type AiSdkTool, toAiSdkTools } from "./adapters/ai-sdk.js";
export { type ClaudeAgentTool, toClaudeAgentTools } from "./adapters/claude-agent-sdk.js";
export { taskGetTool, taskListTool } from "./list/read.js";
export { createTaskToolbox, createTaskTools, type TaskToolOptions } from "./list/tools.js";
export { createWorkerTools } from "./list/worker-tools.js";
export { mailboxNotices, type WarningNotices, warningNotices } from "./notices.js";
export { type PrimeOptions, prime } from "./prime.js";
export { isTaskReminderDue, type ReminderOptions, taskReminder } from "./reminder.js";
export { todoWriteTool } from "./todo-write.js";
export {
  defineTool,
  type Tool,
  type ToolCall,
  type ToolResult,
  type ToolSpecification,
} from "./tool.js";
export {
  createToolbox,
  type NoticeSource,
  type Toolbox,
  type ToolboxOptions,
  type ToolOffer,
} from "./toolbox.js";
