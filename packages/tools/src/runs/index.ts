export type { RuntimeSource } from "./runtime-source.js";
export { taskOutputTool } from "./task-output.js";
export { createRunTools, type RunToolOptions, runNotices } from "./tools.js";
