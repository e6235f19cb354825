import type { Usage } from "@tasks/core";

export interface Caps {
  budgetUsd?: number;
  maxTokens?: number;
  concurrency?: number;
}

export function countTokens({ inputTokens, outputTokens }: Usage): number {
  return inputTokens + outputTokens;
}

/** Names the cap that the usage has reached, if any. */
export function findReachedCap(usage: Usage, { budgetUsd, maxTokens }: Caps): string | undefined {
  if (budgetUsd !== undefined && (usage.costUsd ?? 0) >= budgetUsd) {
    return `its budget of $${budgetUsd}`;
  }
  if (maxTokens !== undefined && countTokens(usage) >= maxTokens) {
    return `its limit of ${maxTokens.toLocaleString("en")} tokens`;
  }
  return undefined;
}
