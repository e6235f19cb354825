import { localAgent } from "../agent/local-agent.js";
import type { RunType } from "../run-type.js";
import { localBash } from "../shell/local-bash.js";

export const builtInTypes: Record<string, RunType> = {
  local_bash: localBash,
  local_agent: localAgent,
};
