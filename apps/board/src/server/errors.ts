const statuses = {
  invalid_input: 400,
  unauthorized: 401,
  forbidden: 403,
  not_found: 404,
  limit_exceeded: 413,
  port_unavailable: 500,
} as const;

/** Why the board could not start, or refused a request. */
export type BoardErrorCode = keyof typeof statuses;

/** Every error that the board itself throws. Match on `code`. */
export class BoardError extends Error {
  override readonly name: string = "BoardError";
  readonly code: BoardErrorCode;

  constructor(code: BoardErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

const statusesOfOthers: Record<string, number> = { task_not_found: 404, storage_failed: 500 };

/** An error with a code is a refusal by the board, the list or the runtime. Any other is a fault. */
export function describeFailure(error: unknown): { status: number; code: string; message: string } {
  const { code, message } = error as { code?: string; message: string };
  if (code === undefined) return { status: 500, code: "internal", message };
  return {
    status: statuses[code as BoardErrorCode] ?? statusesOfOthers[code] ?? 409,
    code,
    message,
  };
}
