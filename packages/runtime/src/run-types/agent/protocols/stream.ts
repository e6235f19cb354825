import type { Execution } from "../../../base/run-type.js";
import type { AgentMessage } from "../agent-message.js";
import type { AgentContext, AgentOutcome } from "../agent-run.js";
import type { AgentState, StreamAgent } from "../agent-spec.js";
import { readMessages } from "./conversation.js";
import { StreamJsonConversation } from "./stream-json.js";

/** Runs the host's own agent loop in this process. */
export function startStream(agent: StreamAgent, context: AgentContext): Execution<AgentState> {
  const { spec, run, cwd, markActive } = context;
  const stalled = new AbortController();
  const signal = AbortSignal.any([run.signal, stalled.signal]);
  const source = agent.messages({ prompt: spec.prompt, cwd, signal, resume: spec.resume });

  async function* readUntilStopped(): AsyncGenerator<AgentMessage> {
    for await (const message of source) {
      markActive();
      yield message;
      if (signal.aborted) return;
    }
  }

  async function follow(): Promise<AgentOutcome> {
    const conversation = new StreamJsonConversation(context);
    if (!(await readMessages(readUntilStopped(), conversation))) stalled.abort();
    if (run.signal.aborted) return {};
    return conversation.getOutcome() ?? { result: conversation.answer };
  }

  return { ended: follow() };
}
