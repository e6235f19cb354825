export { taskOutputTool } from "./reading.js";
export { createRunTools, type RunToolOptions, type RuntimeSource, runNotices } from "./tools.js";
