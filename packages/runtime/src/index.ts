/// <reference types="node" preserve="true" />

export type { AgentMessage } from "./agent/agent-message.js";
export type {
  AcpAgent,
  Activity,
  Agent,
  AgentFailure,
  AgentProgress,
  AgentSpec,
  AgentState,
  AgentUsage,
  ClaudeAgent,
  McpServerSpec,
  PresetAgent,
  PresetName,
  StreamAgent,
} from "./agent/agent-spec.js";
export { agentPresets, hasPermissions } from "./agent/presets/index.js";
export type { OutputPage, OutputRange } from "./disk/output-reader.js";
export type { Cleaned, Retention } from "./disk/prune.js";
export {
  type CompletedTask,
  completedTasks,
  type Digest,
  type DreamSource,
  readDigest,
} from "./dream/digest.js";
export {
  type DreamSpec,
  type DreamState,
  dreamWhenIdle,
  type IdleDreamOptions,
} from "./dream/dream.js";
export { RunError, type RunErrorCode, StopTaskError, type StopTaskErrorCode } from "./errors.js";
export type { MonitorSpec, MonitorState } from "./monitor/monitor-mcp.js";
export { describeStatus, type RunNotification } from "./notification.js";
export { type Command, commandText } from "./processes/command.js";
export type { RuntimeOptions } from "./registry/options.js";
export {
  createRuntime,
  type ReadOptions,
  type RunOutput,
  type Runtime,
  type Stopped,
} from "./registry/runtime.js";
export type { RemoteSpec, RemoteState } from "./remote/remote-agent.js";
export { isRunId } from "./run-id.js";
export type { Execution, Fields, RunContext, RunEvent, RunType } from "./run-type.js";
export type { ShellSpec, ShellState } from "./shell/local-bash.js";
export {
  activeMs,
  type BaseSpec,
  type BaseState,
  type EndReason,
  isBackgroundTask,
  isFinal,
  type RunSpec,
  type RunStatus,
  type RunTypeName,
  type RunTypes,
  type StateOf,
  type TaskState,
} from "./state.js";
export type { ConnectOptions } from "./supervisor/asking.js";
export { connectRuntime } from "./supervisor/client.js";
export { runSupervisor, type SupervisorOptions } from "./supervisor/supervisor.js";
export {
  currentTeammate,
  type MemberList,
  type TeamMessage,
  type Teammate,
  type TeammateSpec,
  type TeammateState,
} from "./teammate/in-process-teammate.js";
export { clip, plainText } from "./text.js";
export type { WaitOptions } from "./waiting.js";
export type { Workflow, WorkflowSpec, WorkflowState } from "./workflow/local-workflow.js";
export {
  commitWorktree,
  createWorktree,
  git,
  gitIdentity,
  removeWorktree,
  type Worktree,
} from "./worktree.js";
