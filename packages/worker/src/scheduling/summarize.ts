import { compareIds, type Obstacle, type TaskId, type TaskList } from "@tasks/core";
import { getPullState } from "../github/record.js";
import { findCarriedTasks } from "../landing/task-presence.js";
import { countTokens } from "../policies/budget.js";
import type { Isolation } from "../steps/context.js";
import type { BranchSummary, PlanSummary, WorkSummary } from "../summary.js";
import type { WorkerContext } from "./context.js";
import type { CompletionMark } from "./results.js";
import { personKinds, type Scheduler } from "./scheduler.js";

export async function summarize(
  { shared, time, branches }: WorkerContext,
  { results, picker: { ready, taken, declined }, stopped }: Scheduler,
): Promise<Omit<WorkSummary, "durationMs" | "warnings">> {
  const { completed, failures } = results;
  const { list, agents } = shared;
  // What was done is worth reporting even when the store or the remote has become unreachable.
  const [forecast, [main], plans, kept] = await Promise.all([
    ready.refresh().catch(() => undefined),
    Promise.all(branches.main ? [summarizeBranch(list, branches.main)] : []),
    Promise.all(
      branches.all.flatMap((each) => (each.plan ? summarizePlan(list, each, each.plan) : [])),
    ),
    Promise.all(branches.all.map(({ branch }) => branch.kept.list().catch(() => []))),
  ]);
  const declinedTasks = [...declined]
    .filter(([id]) => forecast?.remaining.includes(id) ?? true)
    .map(([id, { subject, reason }]): Obstacle => ({ id, subject, reason, kind: "missing" }));
  const obstacles = [...(forecast?.obstacles ?? []), ...declinedTasks].filter(
    ({ id }) => !failures.has(id),
  );
  const completedIds = (mark: CompletionMark): string[] =>
    [...completed].flatMap(([id, marks]) => (marks[mark] ? id : []));
  const { usage } = agents;
  return {
    completed: [...completed.keys()],
    unchanged: completedIds("unchanged"),
    unchecked: completedIds("unchecked"),
    withoutCheck: completedIds("withoutCheck"),
    unguarded: shared.repository ? completedIds("inPlace") : [],
    refused: [...shared.refusals.values()],
    failed: [...failures.keys()],
    failures: [...failures.values()],
    waiting: obstacles.filter(({ kind }) => personKinds.has(kind)).map(({ id }) => id),
    remaining: forecast?.remaining.filter((id) => !failures.has(id)) ?? [],
    obstacles,
    testChanges: [...results.testChanges.values()],
    stopped: combineStops(stopped, results.describeStop()),
    ...(branches.all[0]?.pool.sandbox && { sandbox: true }),
    time: { ...time, checksMs: Math.max(0, time.checksMs) },
    usage,
    tokens: countTokens(usage),
    ...(main ?? { carried: [] }),
    plans: plans.sort((a, b) => compareIds(a.id, b.id)),
    keptBranches: kept
      .flat()
      .filter(({ task = "" }) => taken.has(task))
      .map(({ name }) => name),
  };
}

async function summarizePlan(
  list: TaskList,
  isolation: Isolation,
  id: TaskId,
): Promise<PlanSummary> {
  const plan = await list.get(id).catch(() => undefined);
  return {
    ...{ id, subject: plan?.subject ?? "", isCompleted: plan?.status === "completed" },
    pullRequest: plan && getPullState(plan),
    ...(await summarizeBranch(list, isolation)),
  };
}

async function summarizeBranch(list: TaskList, isolation: Isolation): Promise<BranchSummary> {
  const unmerged = await findUnmerged(list, isolation).catch(() => ({
    branch: isolation.branch.mergeName,
    carried: [],
  }));
  return {
    branch: unmerged?.branch,
    carried: unmerged?.carried ?? [],
    baseProblem: isolation.follower.problem,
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

type Stop = WorkSummary["stopped"];

function combineStops(own: Stop, outsideTasks: Stop): Stop {
  if (!own || !outsideTasks) return own ?? outsideTasks;
  if (own.reason !== "cap") return { spared: outsideTasks.spared, ...own };
  // The failure comes first, since running it again would only fail in the same way.
  return { ...outsideTasks, message: `${outsideTasks.message}\n${own.message}` };
}
