import type { PromptResponse, UsageUpdate } from "@agentclientprotocol/sdk";
import type { AgentUsage } from "../agent.js";
import { type AgentRun, addUsage, noUsage, recordProgress } from "../agent-run.js";

/** These send exactly one `usage_update` for each request, so their updates can be added up. */
const agentsThatUpdatePerRequest = ["gemini-cli", "@agentclientprotocol/codex-acp"];

/**
 * An ACP agent reports a turn's tokens only when the turn ends well. Until then there is just the
 * size of the context, which does not tell input from output and so is counted as input.
 */
export class AcpUsage {
  readonly #run: AgentRun;
  readonly #updatesPerRequest: boolean;
  #earlierTurns = noUsage;
  #runTokensThisTurn = 0;
  #costUsd: number | undefined;

  constructor(run: AgentRun, agentName: string) {
    this.#run = run;
    this.#updatesPerRequest = agentsThatUpdatePerRequest.includes(agentName);
  }

  addUpdate({ used, cost }: UsageUpdate): void {
    const run = this.#run;
    const { spec } = run;
    // The cost is that of the whole session.
    if (cost?.currency === "USD") {
      this.#costUsd = Math.max(cost.amount - (spec.priorUsage?.costUsd ?? 0), 0);
    }
    this.#runTokensThisTurn = used + (this.#updatesPerRequest ? this.#runTokensThisTurn : 0);
    recordProgress(run, { inputTokens: used });
    this.#save({ inputTokens: this.#runTokensThisTurn, outputTokens: 0 });
  }

  endTurn(response: PromptResponse): void {
    const run = this.#run;
    // `usage` is not yet a stable part of the protocol, so the SDK does not check it.
    const { usage } = response as { usage?: Record<string, unknown> | null };
    const count = (name: string): number => Number(usage?.[name]) || 0;
    const outputTokens = count("outputTokens");
    // Agents differ on whether `inputTokens` includes cached tokens, but agree on the total.
    const input = count("totalTokens")
      ? count("totalTokens") - outputTokens
      : count("inputTokens") + count("cachedReadTokens") + count("cachedWriteTokens");
    const turn = {
      inputTokens: Math.max(input, this.#runTokensThisTurn - outputTokens),
      outputTokens,
    };
    if (usage) this.#save(turn);
    this.#earlierTurns = addUsage(this.#earlierTurns, turn);
    this.#runTokensThisTurn = 0;
    recordProgress(run, {
      inputTokens: run.state.progress.inputTokens || input,
      outputTokens: this.#earlierTurns.outputTokens,
    });
  }

  #save(turn: AgentUsage): void {
    const usage = addUsage(this.#earlierTurns, { ...turn, costUsd: this.#costUsd });
    this.#run.update({ usage });
  }
}
