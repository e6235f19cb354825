export { type AgentName, missingForAgents } from "./agents/installation.js";
export { type CommandOptions, type Outcome, runWithAgents } from "./agents/run-command.js";
export type { Conversation, Script, Step, StepResult } from "./agents/script.js";
