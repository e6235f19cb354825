/** The codes are stable; the messages are not. */
export type GitErrorCode =
  | "git_failed"
  | "cache_failed"
  | "no_commits"
  | "branch_unavailable"
  | "remote_unavailable"
  /** The remote answered, and refused a push. */
  | "push_refused"
  /** The remote refused a push for what is in its commits, and accepts others. */
  | "content_refused";

/** Every error that this package throws on purpose. Match on `code`. */
export class GitError extends Error {
  override readonly name = "GitError";

  constructor(
    readonly code: GitErrorCode,
    message: string,
  ) {
    super(message);
  }
}

export function getMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
