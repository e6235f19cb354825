import type { OpenOptions } from "@tasks/core";

/** Which list is served, and with which tools. */
export interface ServerOptions
  extends Pick<OpenOptions, "dir" | "list" | "agent" | "databaseUrl" | "cwd" | "env" | "store"> {
  /** Unless a list is named, serve one private to this session in place of the project's. */
  sessionList?: boolean;
  /** Offer `TaskRun`, whose commands run outside the client's own shell sandbox. */
  allowRun?: boolean;
  /** Offer `TodoWrite` instead of the list tools. */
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

/** Where an HTTP server listens, and which clients it accepts. */
export interface HttpOptions extends ServerOptions {
  /** 0 takes any free port. */
  port: number;
  /** Default `127.0.0.1`. */
  host?: string;
  /** Names that clients may reach the server by, beside this machine's own. */
  allowedHosts?: string[];
  /** The bearer token. Default `TASKS_MCP_TOKEN`, else a generated one. */
  token?: string;
  /** An agent's claims expire when it has been silent this long. Default 30 minutes. */
  leaseMs?: number;
  /** The maximum number of sessions and named agents in memory. Default 1,000. */
  maxAgents?: number;
}

export interface HttpServer extends RunningServer {
  url: string;
  /** Set when no token was given. */
  generatedToken?: string;
}
