import type { Execution } from "../../../base/run-type.js";
import type { Command } from "../../../processes/command.js";
import type { AgentContext } from "../agent-run.js";
import type { AgentState } from "../agent-spec.js";

/** The user's choices for one run of a preset, with the defaults filled in. */
export interface PresetOptions {
  command: Command;
  args: string[];
  allow: readonly string[];
  model?: string;
  /** The user's own `args` say what the agent may do, so the preset adds no restriction. */
  hasPermissionFlag: boolean;
}

/** How to run one agent. To add one, write a file like its neighbours and list it in index.ts. */
export interface Preset {
  /** The program that must be on the PATH. */
  program: string;
  /** Whether its `usage` has a `costUsd`. */
  reportsCost: boolean;
  /** Matches those of the agent's own arguments that say what it may do. */
  permissionFlag: RegExp;
  start(options: PresetOptions, context: AgentContext): Promise<Execution<AgentState>>;
}
