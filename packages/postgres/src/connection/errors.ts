import { TaskError } from "@tasks/core";

/** The connection was lost, or the server asked for a retry. The statement may or may not have run. */
export class TransientError extends TaskError {
  constructor(message: string) {
    super("storage_failed", message);
  }
}

/** The server offers no TLS. */
export class NoTlsError extends TaskError {}

/** Another writer changed what an operation read, so the operation must run again. */
export class WriteConflict extends Error {}

/** A lost connection, a server going down or coming up, a deadlock, or a stalled transaction. */
const transientServerCodes = /^(08...|57P0[1235]|53300|40...|25P03)$/;

const plainCauses: Record<string, string> = {
  ECONNREFUSED: "nothing is listening there",
  ENOENT: "nothing is listening there",
  ENOTFOUND: "the host name is not known",
  CONNECT_TIMEOUT: "it does not answer",
  CONNECTION_DESTROYED: "it does not answer",
  CONNECTION_CLOSED: "the connection was closed",
};

/** The client's own error is not kept as the cause, since it can hold the connection's options. */
export function toTaskError(error: unknown, address: string): TaskError {
  const { code = "", message, name } = error as NodeJS.ErrnoException;
  const isFromServer = name === "PostgresError";
  if (code === "55P03") {
    return new TaskError(
      "lock_timeout",
      `Another connection to the database at ${address} has kept the list locked for 15 s.`,
    );
  }
  const cause = plainCauses[code] ?? (message || code);
  const isTransient = isFromServer
    ? transientServerCodes.test(code)
    : /^(CONNECT|E[A-Z]+$|EAI_)/.test(code);
  if (isTransient) return new TransientError(`Cannot reach the database at ${address}: ${cause}.`);
  const Failure = code === "SSL_NOT_SUPPORTED" ? NoTlsError : TaskError;
  return new Failure("storage_failed", `The database at ${address} cannot be used: ${cause}.`);
}
