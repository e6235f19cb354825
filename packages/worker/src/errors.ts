/** Why the worker cannot start or go on. The codes are stable; the messages are not. */
export type WorkErrorCode =
  "invalid_input" | "agent_not_found" | "no_repository" | "no_commits" | "branch_unavailable";

/** A fault in how the worker was set up, which no retry would mend. */
export class WorkError extends Error {
  override readonly name = "WorkError";

  constructor(
    readonly code: WorkErrorCode,
    message: string,
  ) {
    super(message);
  }
}

/** Where a failure's cause lies: in the task, maybe outside it, or in what the agent may do. */
export type Blame = "task" | "setup" | "permissions";

interface FailureDetails {
  /** The run that failed, and the end of its output. */
  run?: string;
  output?: string;
  /** Somebody meant it, or another try is sure to end the same way. */
  isFinal?: boolean;
  /** By default, this goes by how soon the failure came. */
  blame?: Blame;
}

/** Ends one attempt at a task. */
export class AttemptFailure extends Error {
  constructor(
    message: string,
    readonly details: FailureDetails = {},
  ) {
    super(message);
  }
}

/** The work passed its check, but a hook refused it. */
export class Rejection extends AttemptFailure {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
