import type { Command } from "@tasks/process/child";
import type { AgentExecution, AgentRun } from "../agent-run.js";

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
  /** Whether it has a flag for `budgetUsd`. */
  enforcesBudget?: boolean;
  /** Whether the MCP servers that it starts inherit its whole environment. */
  passesEnvironmentToServers?: boolean;
  /** The settings and instructions that it reads from a checkout. */
  localFiles: readonly string[];
  /** The variables by which its own task tools pick a list. */
  listVariables?: readonly string[];
  /** Matches those of the agent's own arguments that say what it may do. */
  permissionFlag: RegExp;
  /** The kind in `allow` that permits each tool, by the name under which a refusal is reported. */
  kindByTool?: Record<string, string>;
  start(options: PresetOptions, run: AgentRun): Promise<AgentExecution>;
}
