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
  | "conflict"
  | "not_waiting"
  | "needs_person"
  | "hook_blocked"
  | "lock_timeout"
  | "storage_failed"
  | "newer_format"
  | "closed";

/** The facts behind a refusal, so that a caller need not read its message. */
export interface TaskErrorDetails {
  taskId?: string;
  owner?: string;
  /** The open blockers or subtasks. */
  waitingFor?: string[];
  /** An update with `force` would succeed. */
  canForce?: boolean;
  /** In a call that takes a list, the position of the invalid item. */
  index?: number;
  /** The list that `index` refers to, such as `tasks`, `updates` or a backup's `history`. */
  collection?: string;
  /** What is wrong with that item, without its position: "subject must not be blank". */
  reason?: string;
}

/** The base class of every error that a task list throws. */
export class TaskError extends Error {
  override readonly name: string = "TaskError";
  readonly code: TaskErrorCode;
  readonly details: TaskErrorDetails;

  constructor(
    code: TaskErrorCode,
    message: string,
    options?: ErrorOptions & { details?: TaskErrorDetails },
  ) {
    super(message, options);
    this.code = code;
    this.details = options?.details ?? {};
  }
}
