import { missingForAgents } from "./agents/installation.js";

export {
  type CommandOptions,
  type Outcome,
  runWithAgents as runWithClaudeCode,
} from "./agents/run-command.js";
export type { Conversation, Script, Step, StepResult } from "./agents/script.js";
export type { ModelRequest } from "./agents/wire-formats/anthropic.js";
export { type ClientOptions, runClaudeCode, type Terminal } from "./claude-code/run-client.js";

/** Why Claude Code cannot be driven here, or `undefined` when it can. */
export function missingForClaudeCode(): string | undefined {
  return missingForAgents("claude");
}
