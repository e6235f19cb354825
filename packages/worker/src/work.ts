import { formatIds } from "@tasks/core";
import type { WorkEvent } from "./events.js";
import { checkExecutor } from "./executor.js";
import { type CheckedOptions, checkOptions, type WorkOptions } from "./options.js";
import { Pool } from "./pool.js";
import { endStrayRuns } from "./runs.js";
import type { Shift } from "./shift.js";
import type { Stop, WorkSummary } from "./summary.js";
import { chooseWorkspaces } from "./workspace/choose.js";

/**
 * Works through a list: claims each task as it becomes ready, executes, checks and completes it.
 * It throws only before any task is claimed. Whatever goes wrong later is in the summary.
 */
export async function work(given: WorkOptions): Promise<WorkSummary> {
  const began = performance.now();
  const options = checkOptions(given);
  const { list, runtime, executor, label, concurrency, cwd } = options;
  checkExecutor(executor, cwd);
  // The list is the judge of what a label may be.
  await list.ready({ label, limit: 0 });

  const emit = emitterFor(options);
  const opening: string[] = [];
  let notify = (message: string): void => void opening.push(message);
  const workspaces = await chooseWorkspaces(options, (message) => notify(message));
  const shift: Shift = { options, workspaces, emit, tokens: 0, keptBranches: [] };
  for (const id of options.unhold ?? []) await list.update(id, { hold: "" });
  for (const { id, description } of await endStrayRuns(runtime)) {
    notify(`Ended run ${id} (${description}), whose worker had died.`);
  }
  await workspaces.clearAfterDeadWorkers(shift.keptBranches);

  const pool = new Pool(shift);
  const total = (await pool.outlook()).attainable.length;
  const { branch } = workspaces;
  emit({ kind: "started", list: list.settings.list, total, concurrency, branch });
  notify = (message) => emit({ kind: "notice", message });
  opening.forEach(notify);

  await pool.run();
  const absolution = await absolve(options, pool);
  pool.stopped ??= absolution;
  return { ...(await summarize(shift, pool)), durationMs: Math.round(performance.now() - began) };
}

function emitterFor({ onEvent }: CheckedOptions): (event: WorkEvent) => void {
  return (event) => {
    try {
      onEvent?.(event);
    } catch (error) {
      process.emitWarning(error as Error);
    }
  };
}

/** Lifts the holds of the tasks that failed through no fault of their own, if any did. */
async function absolve({ list }: CheckedOptions, pool: Pool): Promise<Stop | undefined> {
  const alike = pool.streak.isTooLong ? pool.streak.failures.map(({ id }) => id) : [];
  const spared = [...pool.refused, ...alike];
  if (spared.length === 0) return undefined;
  await Promise.allSettled(spared.map((id) => list.update(id, { hold: "" })));
  if (pool.refused.length > 0) {
    const message =
      "The worker stopped because the agent has no permission to edit files, and the worker " +
      "gives it none by itself. No task is on hold for that.";
    return { reason: "refused", message, spared };
  }
  const message =
    `The worker stopped because ${formatIds(alike)} all failed at once and in the same way. ` +
    "The cause is likely a login, a quota or the command itself, so they are not on hold.";
  return { reason: "failing", message, spared };
}

async function summarize(shift: Shift, pool: Pool): Promise<Omit<WorkSummary, "durationMs">> {
  const endings = [...pool.endings.values()];
  const completions = endings.filter((ending) => ending.kind === "completed");
  const failures = endings.flatMap((ending) => (ending.kind === "failed" ? ending.failure : []));
  const hasFailed = (id: string): boolean => pool.endings.get(id)?.kind === "failed";
  // What was done is worth reporting even when the store has become unreachable.
  const { remaining = [], obstacles = [] } = (await pool.outlook().catch(() => undefined)) ?? {};
  return {
    completed: completions.map(({ task }) => task.id),
    failed: failures.map(({ id }) => id),
    failures,
    unchecked: completions.filter(({ unchecked }) => unchecked).map(({ task }) => task.id),
    remaining: remaining.map(({ id }) => id).filter((id) => !hasFailed(id)),
    obstacles: obstacles.filter(({ id }) => !hasFailed(id)),
    stopped: pool.stopped,
    tokens: shift.tokens,
    branch: (await shift.workspaces.hasWorkToMerge()) ? shift.workspaces.branch : undefined,
    keptBranches: shift.keptBranches,
  };
}
