import type { AgentRequest } from "./agent.js";
import { type AgentExecution, type AgentOutcome, AgentRun } from "./agent-run.js";
import type { AgentHost } from "./host.js";
import { startPreset } from "./presets/index.js";
import { startAcp } from "./protocols/acp.js";
import { startStream } from "./protocols/stream.js";

/**
 * Starts one turn, for a host that keeps the report and ends the agent's process itself. The report
 * starts as `{ progress: noProgress }` and grows through `onChange`. To stop the turn, abort
 * `signal`, await `cancel` and then signal the process.
 */
export async function startAgent(spec: AgentRequest, host: AgentHost): Promise<AgentExecution> {
  const run = new AgentRun(spec, host);
  try {
    const execution = await startProtocol(run);
    const ended = execution.ended.then((outcome) => finishOutcome(outcome, run));
    return { ...execution, ended: ended.finally(() => run.removeFiles()) };
  } catch (error) {
    run.removeFiles();
    throw error;
  }
}

async function startProtocol(run: AgentRun): Promise<AgentExecution> {
  const { agent } = run.spec;
  if (agent.protocol === "stream") return startStream(agent, run);
  if (agent.protocol === "acp") return startAcp(agent, run);
  return startPreset(agent, run);
}

function finishOutcome(outcome: AgentOutcome, { spec, signal, state }: AgentRun): AgentOutcome {
  // An agent that we stopped may report a broken connection, which is no outage.
  if (signal.aborted) return { ...outcome, failure: undefined };
  const failedToResume = spec.resume && outcome.error && !state.sessionId;
  return failedToResume ? { ...outcome, failure: outcome.failure ?? { kind: "session" } } : outcome;
}
