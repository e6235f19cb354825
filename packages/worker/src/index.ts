export { WorkError, type WorkErrorCode } from "./errors.js";
export type { Step, WorkEvent } from "./events.js";
export type {
  AgentExecutor,
  AttemptContext,
  CommandExecutor,
  Executor,
  FunctionExecutor,
} from "./executor.js";
export type { WorkOptions } from "./options.js";
export type { Obstacle } from "./outlook.js";
export type { Stop, TaskFailure, WorkSummary } from "./summary.js";
export { work } from "./work.js";
