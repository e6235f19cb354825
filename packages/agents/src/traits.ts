import path from "node:path";
import { type Command, formatCommand } from "@tasks/process/child";
import type { Agent } from "./agent.js";
import { isAllowed } from "./agent-run.js";
import { agentPresets, hasPermissionFlag, hasPermissions } from "./presets/index.js";

/** What a caller may need to know of an agent, without knowing which one it is. */
export interface AgentTraits {
  /** Its `usage` can be relied on for a `costUsd`. */
  reportsCost: boolean;
  /** It stops by itself at `budgetUsd`. */
  enforcesBudget: boolean;
  /** `resume` is worth trying. If the session cannot be continued, the failure is `session`. */
  canResume: boolean;
  /** It is a program that was given no permission to edit. */
  isReadOnly: boolean;
  /** `allow` cannot keep it from editing: it need not ask, or its own flags decide. */
  mayEditWithoutAsking: boolean;
  /** Its MCP servers inherit its environment, so a secret need not be put in their `env`. */
  passesEnvironmentToServers: boolean;
}

export function getAgentTraits(agent: Agent): AgentTraits {
  if (agent.protocol === "stream") {
    return {
      reportsCost: true,
      enforcesBudget: false,
      canResume: false,
      isReadOnly: false,
      mayEditWithoutAsking: false,
      passesEnvironmentToServers: false,
    };
  }
  const preset = agent.protocol === "acp" ? undefined : agentPresets[agent.protocol];
  return {
    reportsCost: preset?.reportsCost ?? false,
    enforcesBudget: preset?.enforcesBudget ?? false,
    canResume: true,
    isReadOnly: !hasPermissions(agent),
    mayEditWithoutAsking: agent.protocol === "acp" || hasPermissionFlag(agent),
    passesEnvironmentToServers: preset?.passesEnvironmentToServers ?? false,
  };
}

/** What starts an agent, without its arguments. Undefined for one that runs in this process. */
export function getAgentCommand(agent: Agent): Command | undefined {
  if (agent.protocol === "stream") return undefined;
  if (agent.protocol === "acp") return agent.command;
  return agent.command ?? [agentPresets[agent.protocol].program];
}

/** The kind to add to `allow` for one of a run's `deniedTools`. Undefined if no kind would permit it. */
export function findMissingPermission(agent: Agent, tool: string): string | undefined {
  if (agent.protocol === "stream") return undefined;
  // Over ACP, a refusal is reported under its kind.
  const kinds = agent.protocol === "acp" ? undefined : agentPresets[agent.protocol].kindByTool;
  const kind = kinds ? new Map(Object.entries(kinds)).get(tool) : tool;
  return kind === undefined || isAllowed(agent.allow, kind) ? undefined : kind;
}

/** A short name for messages. */
export function describeAgent(agent: Agent): string {
  if (agent.protocol !== "acp") return agent.protocol;
  // Only the first words, since a command line can hold a key.
  return formatCommand(agent.command)
    .split(/\s+/)
    .filter((word) => !/^-|=/.test(word))
    .slice(0, 2)
    .map((word) => path.basename(word))
    .join(" ");
}

/** Agents with one key share their limits and can resume each other's sessions. */
export function getAgentKey(agent: Agent): string {
  const name = describeAgent(agent);
  return "model" in agent && agent.model ? `${name} ${agent.model}` : name;
}

/**
 * The same agent, allowed only to read and, with `keepFetch`, to fetch if it could before. Its own
 * arguments stay, so check `mayEditWithoutAsking` on the result.
 */
export function withoutWriteAccess(agent: Agent, options: { keepFetch?: boolean } = {}): Agent {
  if (agent.protocol === "stream") return agent;
  return { ...agent, allow: options.keepFetch && isAllowed(agent.allow, "fetch") ? ["fetch"] : [] };
}
