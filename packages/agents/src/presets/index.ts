import type { Agent, PresetAgent, PresetName } from "../agent.js";
import type { AgentExecution, AgentRun } from "../agent-run.js";
import { claude } from "./claude.js";
import { codex } from "./codex.js";
import { gemini } from "./gemini.js";
import { opencode } from "./opencode.js";
import type { Preset } from "./preset.js";

/** The agents that can be started by name. */
export const agentPresets: Record<PresetName, Preset> = { claude, codex, gemini, opencode };

/** Settings and instructions that agents read from a checkout, whether or not git tracks them. */
export const localAgentFiles: readonly string[] = [
  ...new Set(Object.values(agentPresets).flatMap((preset) => preset.localFiles)),
];

/** The variables by which an agent's own task tools pick a list. */
export const agentListVariables: readonly string[] = Object.values(agentPresets).flatMap(
  (preset) => preset.listVariables ?? [],
);

/** Whether the user said what the agent may do, with `allow` or with a flag of the agent's own. */
export function hasPermissions(agent: Agent): boolean {
  if (agent.protocol === "stream" || agent.allow?.length) return true;
  if (agent.protocol !== "acp") return hasPermissionFlag(agent);
  // It may be one of the presets' programs, as in `gemini --acp --yolo`.
  const all = [agent.command, agent.args ?? []].flat().flatMap((text) => text.split(/\s+/));
  // In `npx -y agent`, the short flag is not the agent's.
  const words = all.filter((word) => word !== "-y");
  const flags = Object.values(agentPresets).map((preset) => preset.permissionFlag);
  return words.some((word) => flags.some((flag) => flag.test(word)));
}

export function startPreset(agent: PresetAgent, run: AgentRun): Promise<AgentExecution> {
  const preset = agentPresets[agent.protocol];
  const { command = [preset.program], args = [], allow = [], model } = agent;
  const options = { command, args, allow, model, hasPermissionFlag: hasPermissionFlag(agent) };
  return preset.start(options, run);
}

export function hasPermissionFlag({ protocol, args = [] }: PresetAgent): boolean {
  return args.some((argument) => agentPresets[protocol].permissionFlag.test(argument));
}
