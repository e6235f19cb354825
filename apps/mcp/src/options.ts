import type { OpenOptions } from "@tasks/core";

/** Which list is served, and with which tools. */
export interface ServerOptions
  extends Pick<OpenOptions, "dir" | "list" | "agent" | "databaseUrl" | "cwd" | "env" | "store"> {
  /** Unless a list is named, serve one private to this session in place of the project's. */
  sessionList?: boolean;
  /** Offer `TodoWrite` in place of the six list tools. */
  todoV1?: boolean;
  /** Ask for an independent verifier when the last of three or more tasks is completed. */
  verificationNudge?: boolean;
}

/** A server that is running. */
export interface RunningServer {
  /** Resolves once the server has ended, by `close` or because its client left. */
  closed: Promise<void>;
  close(): Promise<void>;
}
