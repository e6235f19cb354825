import type { Usage } from "@tasks/core";

export interface Caps {
  budgetUsd?: number;
  maxTokens?: number;
}

export const noUsage: Usage = { inputTokens: 0, outputTokens: 0 };

export function addUsage(first: Usage = noUsage, second: Usage = noUsage): Usage {
  const hasCost = first.costUsd !== undefined || second.costUsd !== undefined;
  // Rounded, so that sums of decimal fractions do not grow a tail of digits.
  const costUsd = Math.round(((first.costUsd ?? 0) + (second.costUsd ?? 0)) * 1e9) / 1e9;
  return {
    inputTokens: first.inputTokens + second.inputTokens,
    outputTokens: first.outputTokens + second.outputTokens,
    ...(hasCost && { costUsd }),
  };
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
