export { missingForClaudeCode } from "./claude-code/installation.js";
export type { ModelRequest } from "./claude-code/messages-api.js";
export { type ClientOptions, runClaudeCode, type Terminal } from "./claude-code/run-client.js";
export {
  type CommandOptions,
  type Outcome,
  runWithClaudeCode,
} from "./claude-code/run-command.js";
export type { Conversation, Script, Step, StepResult } from "./claude-code/scripted-model.js";
