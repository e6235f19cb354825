import type { PipedProcess } from "@tasks/process/child";
import type { AgentReport } from "./agent.js";

export type Environment = Record<string, string | undefined>;

/** Where an agent runs, and who hears of it. This package starts no process by itself. */
export interface AgentHost {
  /** Starts the agent's program with three pipes. Node's own `spawn` fits. */
  spawn(
    program: string,
    args: string[],
    options: { cwd: string; env: Environment },
  ): PipedProcess | Promise<PipedProcess>;
  /** Default: this process's. */
  cwd?: string;
  /** Default: `process.env`. */
  env?: Environment;
  /** The names of variables that `spawn` adds, which trusted MCP servers inherit too. */
  addedVariables?: readonly string[];
  /**
   * A private folder for the files that configure the agent, which are removed after the turn.
   * Default: a temporary one.
   */
  folder?: string;
  /** What to call the session, for an agent that would ask its model for a title. */
  title?: string;
  /** Says that the turn is being stopped. */
  signal?: AbortSignal;
  /** Gets the transcript: what the agent says, the tools that it calls, and what else it prints. */
  onOutput?(text: string): void;
  /** Gets the fields of the report that have changed. */
  onChange?(changes: Partial<AgentReport>): void;
  /** Called whenever the agent shows that it is alive. */
  onActivity?(): void;
}
