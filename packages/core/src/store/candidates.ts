import type { TaskId } from "../model/ids.js";
import { isNextFor, type Present } from "../rules/claims.js";
import { byUrgency } from "../rules/readiness.js";
import type { CandidateQuery } from "./contract.js";
import type { TaskIndex } from "./task-index.js";

/** The tasks that an agent could claim next, best first. */
export function* candidatesIn(
  index: TaskIndex,
  query: CandidateQuery,
  present: Present,
): Generator<TaskId> {
  const { agent, label, except } = query;
  const owned = [...index.owned.values()]
    .filter((task) => !except.has(task.id) && isNextFor(task, query, index, present))
    .sort(byUrgency);
  for (const task of owned) if (task.owner === agent) yield task.id;

  const abandoned = owned.filter((task) => task.owner !== agent).reverse();
  for (const task of index.ready()) {
    if (except.has(task.id) || (label !== undefined && !task.labels.includes(label))) continue;
    for (let next = abandoned.at(-1); next && byUrgency(next, task) < 0; next = abandoned.at(-1)) {
      abandoned.pop();
      yield next.id;
    }
    yield task.id;
  }
  for (const task of abandoned.reverse()) yield task.id;
}
