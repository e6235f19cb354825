import type { Agent, PresetName } from "./agent-spec.js";

interface Preset {
  program: string;
  reportsCost: boolean;
  /** Matches the agent's own flags that say what it may do. */
  permissionFlag: RegExp;
}

export const agentPresets: Record<PresetName, Preset> = {
  claude: {
    program: "claude",
    reportsCost: true,
    permissionFlag: /^--(?:[\w-]*permission|(?:dis)?allowed-?tools|settings)/i,
  },
  codex: { program: "codex", reportsCost: false, permissionFlag: /^(?:-s|--sandbox)/ },
  gemini: { program: "gemini", reportsCost: false, permissionFlag: /^--(?:yolo|approval-mode)/ },
  opencode: { program: "opencode", reportsCost: true, permissionFlag: /^--agent/ },
};

/** Whether the user said what the agent may do, with `allow` or with a flag of the agent's own. */
export function hasPermissions(agent: Agent): boolean {
  if (agent.protocol === "stream" || agent.allow?.length) return true;
  if (agent.protocol === "acp") return false;
  const { permissionFlag } = agentPresets[agent.protocol];
  return agent.args?.some((argument) => permissionFlag.test(argument)) ?? false;
}
