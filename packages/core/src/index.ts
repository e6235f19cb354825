export { recordServerSession } from "./claude-code/server-session.js";
export { claudeCodePathOf } from "./claude-code/share-list.js";
export { parseDuration } from "./duration.js";
export { TaskError, type TaskErrorCode, type TaskErrorDetails } from "./errors.js";
export type { Detectors } from "./file-store/change-feed.js";
export { createFileStore, type FileStoreOptions } from "./file-store/file-store.js";
export {
  type HookCommand,
  HookCommands,
  type HookEvent,
  hookEvents,
} from "./hooks/hook-commands.js";
export type {
  HookFunction,
  HookFunctions,
  HookInput,
  HookVerdict,
  HookWrapper,
} from "./hooks/hook-types.js";
export { useListForProject } from "./linking/project-list.js";
export type { LiveList, Snapshot } from "./live/live-list.js";
export type { Overview } from "./live/overview.js";
export { chooseRows, type Rows } from "./live/rows.js";
export { stageMarks } from "./live/stage-marks.js";
export type { Backup, BackupWriter } from "./model/backup.js";
export type { FieldChange, HistoryAction, HistoryEntry } from "./model/history.js";
export { compareIds, formatIds, type TaskId, type TaskRef, toTaskId } from "./model/ids.js";
export type {
  ClaimOptions,
  DeleteOptions,
  Expectation,
  ForecastOptions,
  HistoryQuery,
  ImportedTask,
  ImportOptions,
  InboxOptions,
  JobUpdate,
  NewTask,
  PlannedTask,
  ReviewInput,
  RunLink,
  TaskChanges,
  TaskQuery,
  TaskUpdate,
  UpdateOptions,
} from "./model/inputs.js";
export { limits } from "./model/limits.js";
export type { Message } from "./model/message.js";
export {
  type Attempt,
  type Attention,
  type Claim,
  defaultPriority,
  type HoldKind,
  type Metadata,
  type Note,
  type Stage,
  type Status,
  type StoredJob,
  type StoredTask,
  stages,
  statuses,
  type Task,
  type TaskWithContext,
  type Usage,
  type Verdict,
} from "./model/task.js";
export { addUsage } from "./model/usage.js";
export { type OpenOptions, openTaskList } from "./open.js";
export type { Deletion } from "./operations/delete.js";
export type { ImportReport } from "./operations/import.js";
export type { Counts, TaskPage } from "./operations/query.js";
export type { Update } from "./operations/update.js";
export { type RetryOptions, withRetry } from "./retry.js";
export type { AttainableTask, Forecast, Obstacle } from "./rules/forecast.js";
export { listNames } from "./settings/list-names.js";
export { findCheckoutRoot, listNameOf, projectOf } from "./settings/project.js";
export { findProjectList } from "./settings/project-identity.js";
export { isPlanFor } from "./settings/repository.js";
export { prepareDataFolder } from "./settings/runs-folder.js";
export {
  generateAgentName,
  resolveSettings,
  type Settings,
  type SettingsOptions,
  variablesOf,
} from "./settings/settings.js";
export { shortHash } from "./short-hash.js";
export { type ListServer, type ServeOptions, serveTaskList } from "./socket/serve-list.js";
export type { HistoryPage, Problem, TaskStore } from "./store/contract.js";
export { quoted, type Synonyms, suggestion } from "./suggestion.js";
export type { TaskList } from "./task-list.js";
export { clip, printable, singleLine } from "./text.js";
