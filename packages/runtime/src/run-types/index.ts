import type { RunType } from "../base/run-type.js";
import { RunError } from "../errors.js";
import { localAgent } from "./agent/local-agent.js";
import { dreamType } from "./dream/dream.js";
import { monitorMcp } from "./monitor/monitor-mcp.js";
import { remoteAgent } from "./remote-agent/remote-agent.js";
import { localBash } from "./shell/local-bash.js";
import { createTeammateType } from "./teammate/in-process-teammate.js";
import { localWorkflow } from "./workflow/local-workflow.js";

/** The seven built-in types by name, plus the host's own, less those that it switched off. */
export function createTypeTable(types: Record<string, RunType | false> = {}): Map<string, RunType> {
  const table = new Map<string, RunType>([
    ["local_bash", localBash],
    ["local_agent", localAgent],
    ["remote_agent", remoteAgent],
    ["in_process_teammate", createTeammateType()],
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
