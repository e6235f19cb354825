import type { TaskErrorCode, TaskErrorDetails } from "../errors.js";
import { shortHash } from "../short-hash.js";

// A connection carries one call of a `TaskList` method, as JSON, and its answer.

export interface Request {
  method: string;
  args: unknown[];
}

export interface Response {
  value?: unknown;
  error?: { code: TaskErrorCode; message: string; details?: TaskErrorDetails };
  warnings: string[];
}

/** It names the list, so that a project's own tests can open other lists in the usual way. */
export function getSocketName(listFolder: string): string {
  return `${shortHash(listFolder)}.sock`;
}
