import { TaskError } from "@tasks/core";
import type { Context } from "hono";
import { HTTPException } from "hono/http-exception";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import type { ErrorResponse } from "../protocol.js";

/** Why the board could not start, or refused a request. */
export type BoardErrorCode =
  | "invalid_input"
  | "unauthorized"
  | "forbidden"
  | "not_found"
  | "conflict"
  | "limit_exceeded"
  | "port_unavailable";

/** Every error that the board itself throws. Match on `code`. */
export class BoardError extends Error {
  override readonly name: string = "BoardError";
  readonly code: BoardErrorCode;

  constructor(code: BoardErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

/** Any other code is a refusal by the list, the runtime or the worker, and is sent as 409. */
const statusByCode: Record<string, ContentfulStatusCode> = {
  invalid_input: 400,
  unauthorized: 401,
  forbidden: 403,
  not_found: 404,
  task_not_found: 404,
  limit_exceeded: 413,
  storage_failed: 500,
  internal: 500,
};

/** The page checks a request's other lists, which hold ids, itself. */
const labelLists = ["labels", "addLabels", "removeLabels"];

/** The list's own message names an item by its place in the request, such as `addLabels[0]`. */
function describeError(error: Error): string {
  const { collection = "", reason } = error instanceof TaskError ? error.details : {};
  return labelLists.includes(collection) ? `One of the labels ${reason}.` : error.message;
}

export function sendError(error: Error & { code?: string }, context: Context): Response {
  // Hono throws an HTTPException for a body that it cannot parse.
  const code = error instanceof HTTPException ? "invalid_input" : (error.code ?? "internal");
  const status = statusByCode[code] ?? 409;
  if (context.req.header("accept")?.includes("text/html")) {
    return context.text(error.message, status);
  }
  return context.json(
    { error: { code, message: describeError(error) } } satisfies ErrorResponse,
    status,
  );
}
