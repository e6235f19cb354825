/** Why a call was refused or failed. The codes are stable; the messages are not. */
export type TaskErrorCode =
  | "invalid_input"
  | "limit_exceeded"
  | "task_not_found"
  | "task_unreadable"
  | "task_archived"
  | "cycle"
  | "blocked"
  | "already_claimed"
  | "already_completed"
  | "agent_busy"
  | "not_owner"
  | "hook_blocked"
  | "lock_timeout"
  | "storage_failed"
  | "newer_format"
  | "closed";

/** The base class of every error that a task list throws. */
export class TaskError extends Error {
  override readonly name: string = "TaskError";
  readonly code: TaskErrorCode;

  constructor(code: TaskErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}
