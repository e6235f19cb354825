/// <reference types="node" preserve="true" />

export {
  type AcpAgent,
  type Activity,
  type Agent,
  type AgentFailure,
  type AgentMessage,
  type AgentProgress,
  type AgentUsage,
  agentPresets,
  type ClaudeAgent,
  hasPermissions,
  type McpServerSpec,
  type PresetAgent,
  type PresetName,
  type StreamAgent,
} from "@tasks/agents";
export { type Command, clip, plainText } from "@tasks/process/child";
export { describeStatus } from "./base/describe-status.js";
export type { Execution, Fields, RunContext, RunType } from "./base/run-type.js";
export type {
  Cleaned,
  LiveRuns,
  OutputPage,
  OutputRange,
  ReadOptions,
  RunEvent,
  RunNotification,
  RunOutput,
  RunsSnapshot,
  Runtime,
  Stopped,
} from "./base/runtime.js";
export {
  activeMs,
  type BaseSpec,
  type BaseState,
  type CommandWrapper,
  type EndReason,
  isBackgroundTask,
  isFinal,
  type RunSpec,
  type RunStatus,
  type RunTypeName,
  type RunTypes,
  type StateOf,
  type TaskState,
} from "./base/state.js";
export type { WaitOptions } from "./base/watch.js";
export { RunError, type RunErrorCode, StopTaskError, type StopTaskErrorCode } from "./errors.js";
export { commandText } from "./processes/command.js";
export type { RuntimeOptions } from "./registry/options.js";
export { createRuntime } from "./registry/registry.js";
export type { AgentSpec, AgentState } from "./run-types/agent/agent-spec.js";
export {
  type CompletedTask,
  completedTasks,
  type Digest,
  type DreamSource,
  readCurrentDigest,
  readDigest,
} from "./run-types/dream/digest.js";
export {
  type DreamSpec,
  type DreamState,
  dreamWhenIdle,
  type IdleDreamOptions,
} from "./run-types/dream/dream.js";
export type { MonitorSpec, MonitorState } from "./run-types/monitor/monitor-mcp.js";
export type { RemoteSpec, RemoteState } from "./run-types/remote-agent/remote-spec.js";
export type { ShellSpec, ShellState } from "./run-types/shell/local-bash.js";
export {
  currentTeammate,
  type MemberList,
  type TeamMessage,
  type Teammate,
  type TeammateSpec,
  type TeammateState,
} from "./run-types/teammate/in-process-teammate.js";
export type { Workflow, WorkflowSpec, WorkflowState } from "./run-types/workflow/local-workflow.js";
export type { Retention } from "./storage/prune.js";
export { isRunId } from "./storage/run-id.js";
export { connectRuntime } from "./supervisor/connect.js";
export type { ConnectOptions, SupervisorOptions } from "./supervisor/options.js";
export { runSupervisor } from "./supervisor/supervisor.js";
export {
  commitWorktree,
  createWorktree,
  git,
  gitIdentity,
  removeWorktree,
  type Worktree,
} from "./worktree.js";
