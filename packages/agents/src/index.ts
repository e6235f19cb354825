/// <reference types="node" preserve="true" />

export type { Command } from "@tasks/process/child";
export type {
  AcpAgent,
  Activity,
  Agent,
  AgentFailure,
  AgentProgress,
  AgentReport,
  AgentRequest,
  AgentUsage,
  ClaudeAgent,
  McpServerSpec,
  PresetAgent,
  PresetName,
  StreamAgent,
} from "./agent.js";
export type { AgentMessage } from "./agent-message.js";
export {
  type AgentExecution,
  type AgentOutcome,
  addUsage,
  noProgress,
  noUsage,
} from "./agent-run.js";
export type { AgentHost } from "./host.js";
export {
  agentListVariables,
  agentPresets,
  hasPermissions,
  localAgentFiles,
} from "./presets/index.js";
export { runAgent } from "./run-agent.js";
export { getSandboxNeeds, listAgentCredentials } from "./sandbox/needs.js";
export type { LoginFolder, SandboxNeeds } from "./sandbox/preset-needs.js";
export { startAgent } from "./start-agent.js";
export {
  type AgentTraits,
  describeAgent,
  findMissingPermission,
  getAgentCommand,
  getAgentKey,
  getAgentTraits,
  withoutWriteAccess,
} from "./traits.js";
