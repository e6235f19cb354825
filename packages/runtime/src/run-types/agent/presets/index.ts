import type { Execution } from "../../../base/run-type.js";
import type { AgentContext } from "../agent-run.js";
import type { Agent, AgentState, PresetAgent, PresetName } from "../agent-spec.js";
import { claude } from "./claude.js";
import { codex } from "./codex.js";
import { gemini } from "./gemini.js";
import { opencode } from "./opencode.js";
import type { Preset } from "./preset.js";

/** The agents that can be started by name. */
export const agentPresets: Record<PresetName, Preset> = { claude, codex, gemini, opencode };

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

export function startPreset(
  agent: PresetAgent,
  context: AgentContext,
): Promise<Execution<AgentState>> {
  const preset = agentPresets[agent.protocol];
  const { command = [preset.program], args = [], allow = [], model } = agent;
  const options = { command, args, allow, model, hasPermissionFlag: hasPermissionFlag(agent) };
  return preset.start(options, context);
}

function hasPermissionFlag({ protocol, args = [] }: PresetAgent): boolean {
  return args.some((argument) => agentPresets[protocol].permissionFlag.test(argument));
}
