import { describeError, type JsonProcess, settlesWithin } from "@tasks/process/child";
import type { AgentExecution, AgentOutcome, AgentRun } from "../agent-run.js";
import type { Environment } from "../host.js";

/** One run's exchange with an agent that prints a JSON message on each line. */
export interface Conversation<Message> {
  /** Sends the prompt. */
  begin(agent: JsonProcess): void;
  onMessage(message: Message): void;
  /** Whatever else the agent prints. */
  onText?(text: string): void;
  /** How the run ends if the agent says no more. Undefined while it is still at work. */
  getOutcome(): AgentOutcome | undefined;
}

/** How long an agent that has given its result has to exit by itself. */
const exitGraceMs = 5000;

export async function startConversation<Message>(
  conversation: Conversation<Message>,
  run: AgentRun,
  argv: string[],
  env?: Environment,
): Promise<AgentExecution> {
  const agent = await run.startProcess(argv, env, (text) => conversation.onText?.(text));

  async function follow(): Promise<AgentOutcome> {
    let isOutputClosed: boolean;
    try {
      isOutputClosed = await readMessages(agent.messages as AsyncIterable<Message>, conversation);
    } catch (error) {
      return {
        error: `The agent's output cannot be read. ${describeError(error)}. ${agent.describeExit()}`,
      };
    }
    const hasExited = isOutputClosed && (await settlesWithin(agent.exited, exitGraceMs));
    const outcome = conversation.getOutcome();
    if (!outcome) return { error: `The agent gave no result. ${agent.describeExit()}` };
    if (outcome.error || !hasExited || (await agent.exited) === 0) return outcome;
    return { ...outcome, error: `The agent failed after its answer. ${agent.describeExit()}` };
  }

  const prompted = Promise.resolve(run.spec.gate?.()).then(() => conversation.begin(agent));
  return { ended: Promise.all([follow(), prompted]).then(([outcome]) => outcome) };
}

/** Returns true when the messages end, and false if they stall after the agent's result. */
export async function readMessages<Message>(
  messages: AsyncIterable<Message>,
  conversation: Pick<Conversation<Message>, "onMessage" | "getOutcome">,
): Promise<boolean> {
  const iterator = messages[Symbol.asyncIterator]();
  for (;;) {
    const next = iterator.next();
    if (conversation.getOutcome() && !(await settlesWithin(next, exitGraceMs))) return false;
    const { done, value } = await next;
    if (done) return true;
    conversation.onMessage(value);
  }
}
