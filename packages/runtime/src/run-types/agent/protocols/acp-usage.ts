import type { PromptResponse, UsageUpdate } from "@agentclientprotocol/sdk";
import { type AgentContext, addUsage, noUsage, recordProgress } from "../agent-run.js";
import type { AgentUsage } from "../agent-spec.js";

/** These send exactly one `usage_update` for each request, so their updates can be added up. */
const agentsThatUpdatePerRequest = ["gemini-cli", "@agentclientprotocol/codex-acp"];

/**
 * An ACP agent reports a turn's tokens only when the turn ends well. Until then there is just the
 * size of the context, which does not tell input from output and so is counted as input.
 */
export class AcpUsage {
  readonly #context: AgentContext;
  readonly #updatesPerRequest: boolean;
  #earlierTurns = noUsage;
  #contextTokensThisTurn = 0;
  #costUsd: number | undefined;

  constructor(context: AgentContext, agentName: string) {
    this.#context = context;
    this.#updatesPerRequest = agentsThatUpdatePerRequest.includes(agentName);
  }

  addUpdate({ used, cost }: UsageUpdate): void {
    const { spec, run } = this.#context;
    // The cost is that of the whole session.
    if (cost?.currency === "USD") {
      this.#costUsd = Math.max(cost.amount - (spec.priorUsage?.costUsd ?? 0), 0);
    }
    this.#contextTokensThisTurn =
      used + (this.#updatesPerRequest ? this.#contextTokensThisTurn : 0);
    recordProgress(run, { inputTokens: used });
    this.#save({ inputTokens: this.#contextTokensThisTurn, outputTokens: 0 });
  }

  endTurn(response: PromptResponse): void {
    const { run } = this.#context;
    // `usage` is not yet a stable part of the protocol, so the SDK does not check it.
    const { usage } = response as { usage?: Record<string, unknown> | null };
    const count = (name: string): number => Number(usage?.[name]) || 0;
    const outputTokens = count("outputTokens");
    // Agents differ on whether `inputTokens` includes cached tokens, but agree on the total.
    const input = count("totalTokens")
      ? count("totalTokens") - outputTokens
      : count("inputTokens") + count("cachedReadTokens") + count("cachedWriteTokens");
    const turn = {
      inputTokens: Math.max(input, this.#contextTokensThisTurn - outputTokens),
      outputTokens,
    };
    if (usage) this.#save(turn);
    this.#earlierTurns = addUsage(this.#earlierTurns, turn);
    this.#contextTokensThisTurn = 0;
    recordProgress(run, {
      inputTokens: run.state.progress.inputTokens || input,
      outputTokens: this.#earlierTurns.outputTokens,
    });
  }

  #save(turn: AgentUsage): void {
    const usage = addUsage(this.#earlierTurns, { ...turn, costUsd: this.#costUsd });
    this.#context.run.update({ usage });
  }
}
