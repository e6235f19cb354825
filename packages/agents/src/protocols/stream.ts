import type { StreamAgent } from "../agent.js";
import type { AgentMessage } from "../agent-message.js";
import type { AgentExecution, AgentOutcome, AgentRun } from "../agent-run.js";
import { readMessages } from "./conversation.js";
import { StreamJsonConversation } from "./stream-json.js";

/** Runs the host's own agent loop in this process. */
export function startStream(agent: StreamAgent, run: AgentRun): AgentExecution {
  const { spec, cwd } = run;
  const stalled = new AbortController();
  const signal = AbortSignal.any([run.signal, stalled.signal]);

  async function* readUntilStopped(): AsyncGenerator<AgentMessage> {
    await spec.gate?.();
    if (signal.aborted) return;
    const request = { prompt: spec.prompt, cwd, signal, resume: spec.resume };
    for await (const message of agent.messages(request)) {
      run.markActive();
      yield message;
      if (signal.aborted) return;
    }
  }

  async function follow(): Promise<AgentOutcome> {
    const conversation = new StreamJsonConversation(run);
    if (!(await readMessages(readUntilStopped(), conversation))) stalled.abort();
    if (run.signal.aborted) return {};
    return conversation.getOutcome() ?? { result: conversation.answer };
  }

  return { ended: follow() };
}
