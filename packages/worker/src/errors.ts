import { TaskError } from "@tasks/core";

/** Why the worker cannot start or go on. The codes are stable; the messages are not. */
export type WorkErrorCode =
  | "invalid_input"
  | "agent_not_found"
  | "no_repository"
  | "no_commits"
  | "ignored_folder"
  | "branch_unavailable"
  | "remote_unavailable"
  | "no_work"
  | "revert_failed"
  | "pull_request_failed";

/** A fault in the set-up or in a request, which no retry would fix. */
export class WorkError extends Error {
  override readonly name = "WorkError";

  constructor(
    readonly code: WorkErrorCode,
    message: string,
  ) {
    super(message);
  }
}

export function getMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function hasCode(error: unknown, ...codes: TaskError["code"][]): error is TaskError {
  return error instanceof TaskError && codes.includes(error.code);
}
