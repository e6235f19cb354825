import type { Obstacle } from "@tasks/core";
import type { WorkerContext } from "./context.js";
import { countTokens } from "./policies/budget.js";
import type { Dispatcher } from "./scheduling/dispatcher.js";
import { personKinds, type Scheduler } from "./scheduling/scheduler.js";
import type { WorkSummary } from "./summary.js";

export async function summarize(
  worker: WorkerContext,
  { results, picker: { ready, taken }, stopped }: Scheduler,
  { left }: Dispatcher,
): Promise<Omit<WorkSummary, "durationMs" | "warnings">> {
  const { completed, failures } = results;
  const branch = worker.isolation?.branch;
  // What was done is worth reporting even when the store or the remote has become unreachable.
  const [forecast, unmerged, kept] = await Promise.all([
    ready.refresh().catch(() => undefined),
    branch?.findUnmergedName().catch(() => branch.name),
    branch?.listKeptBranches().catch(() => undefined),
  ]);
  const leftOut = [...left].map(([id, reason]): Obstacle => ({ id, ...reason, kind: "missing" }));
  const obstacles = [...(forecast?.obstacles ?? []), ...leftOut].filter(
    ({ id }) => !failures.has(id),
  );
  const completedIds = (mark: "unchanged" | "unchecked"): string[] =>
    [...completed].flatMap(([id, marks]) => (marks[mark] ? id : []));
  const { usage } = worker.agents;
  const outsideTasks = results.describeStop();
  return {
    completed: [...completed.keys()],
    unchanged: completedIds("unchanged"),
    unchecked: completedIds("unchecked"),
    failed: [...failures.keys()],
    failures: [...failures.values()],
    waiting: obstacles.filter(({ kind }) => personKinds.has(kind)).map(({ id }) => id),
    remaining: forecast?.remaining.filter((id) => !failures.has(id)) ?? [],
    obstacles,
    stopped: stopped
      ? { ...(outsideTasks && { spared: outsideTasks.spared }), ...stopped }
      : outsideTasks,
    time: { ...worker.time },
    usage,
    tokens: countTokens(usage),
    branch: unmerged,
    keptBranches: kept?.filter(({ task }) => taken.has(task)).map(({ name }) => name) ?? [],
  };
}
