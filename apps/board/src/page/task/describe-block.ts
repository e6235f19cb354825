import type { Card } from "../../protocol.js";
import { formatIds } from "../components/format.js";

/** Says what a pending task waits for, if anything. */
export function describeBlock(card: Card): string | undefined {
  const { openBlockers, inheritedBlockers, blockedAncestor } = card;
  if (openBlockers) return `Blocked by ${formatIds(openBlockers)}`;
  if (inheritedBlockers) {
    return `Blocked by ${formatIds(inheritedBlockers)} through parent #${blockedAncestor}`;
  }
  if (blockedAncestor) return `Blocked through parent #${blockedAncestor}`;
  if (card.plan === card.id && !card.subtasks) return "Has no tasks yet";
  return card.subtasks?.open ? "Waits for its subtasks" : undefined;
}
