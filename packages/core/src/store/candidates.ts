import type { TaskId } from "../model/ids.js";
import { type ClaimContext, isClaimableBy } from "../rules/claims.js";
import { compareByPriority } from "../rules/readiness.js";
import type { CandidateQuery } from "./contract.js";
import type { TaskIndex } from "./task-index.js";

/** The tasks that an agent could claim next, best first. */
export function* listCandidates(
  index: TaskIndex,
  query: CandidateQuery,
  context: ClaimContext,
): Generator<TaskId> {
  const { agent, label, except } = query;
  const owned = [...index.owned.values()]
    .filter((task) => !except.has(task.id) && isClaimableBy(task, query, index, context))
    .sort(compareByPriority);
  for (const task of owned) if (task.owner === agent) yield task.id;

  const abandoned = owned.filter((task) => task.owner !== agent).reverse();
  for (const task of index.ready()) {
    if (except.has(task.id) || (label !== undefined && !task.labels.includes(label))) continue;
    for (
      let next = abandoned.at(-1);
      next && compareByPriority(next, task) < 0;
      next = abandoned.at(-1)
    ) {
      abandoned.pop();
      yield next.id;
    }
    yield task.id;
  }
  for (const task of abandoned.reverse()) yield task.id;
}
