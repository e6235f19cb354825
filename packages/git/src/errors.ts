/** The codes are stable; the messages are not. */
export type GitErrorCode = "cache_failed" | "git_failed";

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
