import { localAgent } from "../agent/local-agent.js";
import { dreamType } from "../dream/dream.js";
import { RunError } from "../errors.js";
import { monitorMcp } from "../monitor/monitor-mcp.js";
import { remoteAgent } from "../remote/remote-agent.js";
import type { RunType } from "../run-type.js";
import { localBash } from "../shell/local-bash.js";
import { teammateType } from "../teammate/in-process-teammate.js";
import { localWorkflow } from "../workflow/local-workflow.js";
import type { RuntimeOptions } from "./options.js";

/** The seven built-in types, with the host's own added and those that it switched off left out. */
export function typeTable({ types = {} }: RuntimeOptions): Map<string, RunType> {
  const table = new Map<string, RunType>([
    ["local_bash", localBash],
    ["local_agent", localAgent],
    ["remote_agent", remoteAgent],
    ["in_process_teammate", teammateType()],
    ["local_workflow", localWorkflow],
    ["monitor_mcp", monitorMcp],
    ["dream", dreamType],
  ]);
  for (const [name, type] of Object.entries(types)) {
    if (!type) table.delete(name);
    else if (/^[a-z]$/.test(type.letter)) table.set(name, type);
    else throw new RunError("invalid_input", `The letter of type "${name}" must be one of a to z.`);
  }
  return table;
}
