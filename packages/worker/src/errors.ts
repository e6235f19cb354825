import { TaskError } from "@tasks/core";
import { GitError } from "@tasks/git";
import { GitHubError } from "@tasks/github";

/** Why the worker cannot start or go on. The codes are stable; the messages are not. */
export type WorkErrorCode =
  | "invalid_input"
  | "agent_not_found"
  | "no_repository"
  | "no_commits"
  | "ignored_folder"
  | "checkout_linked"
  | "git_failed"
  | "cache_failed"
  | "branch_unavailable"
  | "remote_unavailable"
  | "sandbox_unavailable"
  | "no_work"
  | "revert_failed"
  | "pull_request_failed";

/** A fault in the set-up or in a request, which no retry would fix. */
export class WorkError extends Error {
  override readonly name = "WorkError";

  constructor(
    readonly code: WorkErrorCode,
    message: string,
    /** With `invalid_input`: the option at fault, with whose name the message begins. */
    readonly option?: string,
  ) {
    super(message);
  }
}

/** Makes a public function throw this package's errors, and not those of the packages below it. */
export function withWorkErrors<Args extends unknown[], Value>(
  call: (...args: Args) => Promise<Value>,
): (...args: Args) => Promise<Value> {
  return (...args) =>
    call(...args).catch((error: unknown) => {
      if (error instanceof GitHubError) throw new WorkError("pull_request_failed", error.message);
      if (!(error instanceof GitError)) throw error;
      const { code, message } = error;
      const isRefusal = code === "push_refused" || code === "content_refused";
      throw new WorkError(isRefusal ? "remote_unavailable" : code, message);
    });
}

export function getMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function hasCode(error: unknown, ...codes: TaskError["code"][]): error is TaskError {
  return error instanceof TaskError && codes.includes(error.code);
}

/** True for the errors of a store that is unreachable for now, as during a database restart. */
export function isStoreOutage(error: unknown): boolean {
  return hasCode(error, "storage_failed", "lock_timeout");
}
