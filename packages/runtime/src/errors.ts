export type RunErrorCode =
  | StopTaskErrorCode
  | "invalid_input"
  /** The run has no process to pause or resume. */
  | "not_a_process"
  /** The process that hosts the run does not answer. */
  | "host_not_responding"
  /** The supervisor does not start. */
  | "supervisor_unavailable"
  /** The runs' folder cannot be used. */
  | "storage_failed"
  /** A git command for a worktree failed. */
  | "git_failed"
  | "closed";

/** There is no such run, it has ended, or its type is unknown or switched off here. */
export type StopTaskErrorCode = "not_found" | "not_running" | "unsupported_type";

/** Every error that this package throws on purpose. Match on `code`. */
export class RunError extends Error {
  override name = "RunError";

  constructor(
    readonly code: RunErrorCode,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

/** Why `stopTask` refused. */
export class StopTaskError extends RunError {
  override name = "StopTaskError";

  constructor(
    override readonly code: StopTaskErrorCode,
    message: string,
  ) {
    super(code, message);
  }
}

export function requireText(value: unknown, name: string): string {
  if (typeof value === "string" && value.trim() !== "") return value;
  throw new RunError("invalid_input", `${name} must be text that is not blank.`);
}

export function requireAtLeast(value: number | undefined, min: number, name: string): void {
  if (value === undefined || (typeof value === "number" && value >= min)) return;
  throw new RunError("invalid_input", `${name} must be at least ${min}, not ${value}.`);
}

export function requireLabels(labels: unknown): void {
  if (labels === undefined) return;
  const isMap = typeof labels === "object" && labels !== null && !Array.isArray(labels);
  if (isMap && Object.values(labels).every((value) => typeof value === "string")) return;
  throw new RunError("invalid_input", "labels must be an object whose values are strings.");
}
