/** The codes are stable; the messages are not. */
export type GitHubErrorCode =
  | "gh_missing"
  | "logged_out"
  /** The login lacks a permission. */
  | "forbidden"
  | "not_found"
  /** GitHub understood the request and refused it, as for a body that is too long. */
  | "refused"
  | "rate_limited"
  /** No answer, a server's error, or an answer that is not GitHub's. A write may have been made. */
  | "unavailable";

/** Every error that this package throws on purpose. Match on `code`. */
export class GitHubError extends Error {
  override readonly name = "GitHubError";

  constructor(
    readonly code: GitHubErrorCode,
    message: string,
    /** With `rate_limited`: no request is sent before this time, in milliseconds since 1970. */
    readonly retryAt?: number,
  ) {
    super(message);
  }
}

/** A handler for `catch` that gives undefined for the given codes. */
export function ignore(...codes: GitHubErrorCode[]): (error: unknown) => undefined {
  return (error) => {
    if (error instanceof GitHubError && codes.includes(error.code)) return undefined;
    throw error;
  };
}
