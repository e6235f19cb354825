import type { Usage } from "./task.js";

const noUsage: Usage = { inputTokens: 0, outputTokens: 0 };

/** The sum of two usages. It has a cost only if one of them does. */
export function addUsage(first: Usage = noUsage, second: Usage = noUsage): Usage {
  const hasCost = first.costUsd !== undefined || second.costUsd !== undefined;
  // Rounded, so that 0.1 + 0.2 is stored as 0.3.
  const costUsd = Math.round(((first.costUsd ?? 0) + (second.costUsd ?? 0)) * 1e9) / 1e9;
  return {
    inputTokens: first.inputTokens + second.inputTokens,
    outputTokens: first.outputTokens + second.outputTokens,
    ...(hasCost && { costUsd }),
  };
}
