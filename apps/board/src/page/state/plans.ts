import { computed } from "@preact/signals";
import type { Card } from "../../protocol.js";
import { cards } from "./list.js";

export interface Plan {
  card: Card;
  /** Where its work lands: its own branch, unless a worker was given another. */
  branch?: string;
  /** Its tasks at any depth. */
  done: number;
  total: number;
}

/** By id, unfinished plans first, and then the newest. */
export const plans = computed<ReadonlyMap<string, Plan>>(() => {
  const found = cards.value
    .filter(({ id, plan }) => id === plan)
    .sort((a, b) => (b.completedAt ?? "9").localeCompare(a.completedAt ?? "9"));
  const byId = new Map<string, Plan>(
    found.map((card) => [card.id, { card, branch: card.branch, done: 0, total: 0 }]),
  );
  // Tasks are not done in the order of their ids, and the one that was completed last decides.
  const byCompletion = cards.value
    .filter(({ plan }) => plan)
    .sort((a, b) => (a.completedAt ?? "").localeCompare(b.completedAt ?? ""));
  for (const { plan: id = "", subtasks, hasWork, branch } of byCompletion) {
    const plan = byId.get(id);
    if (!plan) continue;
    // Counted through their parents, since archived tasks have no cards.
    plan.total += subtasks?.total ?? 0;
    plan.done += subtasks ? subtasks.total - subtasks.open : 0;
    if (hasWork && branch) plan.branch = branch;
  }
  return byId;
});
