import type { Obstacle, TaskId, TaskList } from "@tasks/core";
import { findCarriedTasks } from "../landing/task-presence.js";
import { countTokens } from "../policies/budget.js";
import type { Isolation } from "../steps/context.js";
import type { WorkSummary } from "../summary.js";
import type { WorkerContext } from "./context.js";
import { personKinds, type Scheduler } from "./scheduler.js";

export async function summarize(
  { shared, time }: WorkerContext,
  { results, picker: { ready, taken, left }, stopped }: Scheduler,
): Promise<Omit<WorkSummary, "durationMs" | "warnings">> {
  const { completed, failures } = results;
  const { isolation, list, agents } = shared;
  // What was done is worth reporting even when the store or the remote has become unreachable.
  const [forecast, unmerged, kept] = await Promise.all([
    ready.refresh().catch(() => undefined),
    isolation &&
      findUnmerged(list, isolation).catch(() => ({
        branch: isolation.branch.mergeName,
        carried: [],
      })),
    isolation?.branch.kept.list().catch(() => undefined),
  ]);
  const leftOut = [...left]
    .filter(([id]) => forecast?.remaining.includes(id) ?? true)
    .map(([id, { subject, reason }]): Obstacle => ({ id, subject, reason, kind: "missing" }));
  const obstacles = [...(forecast?.obstacles ?? []), ...leftOut].filter(
    ({ id }) => !failures.has(id),
  );
  const completedIds = (mark: "unchanged" | "unchecked"): string[] =>
    [...completed].flatMap(([id, marks]) => (marks[mark] ? id : []));
  const { usage } = agents;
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
    ...(isolation?.pool.sandbox && { sandbox: true }),
    time: { ...time },
    usage,
    tokens: countTokens(usage),
    branch: unmerged?.branch,
    carried: unmerged?.carried ?? [],
    baseProblem: isolation?.follower.problem,
    keptBranches: kept?.filter(({ task = "" }) => taken.has(task)).map(({ name }) => name) ?? [],
  };
}

async function findUnmerged(
  list: TaskList,
  { branch, base }: Isolation,
): Promise<{ branch: string; carried: TaskId[] } | undefined> {
  if (!(await branch.isAheadOfCheckout())) return undefined;
  const [{ tasks }, tips] = await Promise.all([list.list({ status: "completed" }), base.read()]);
  const carried = await findCarriedTasks(branch, tasks, tips.tip, tips.base ?? "HEAD");
  return { branch: branch.mergeName, carried: carried.map(({ id }) => id) };
}
