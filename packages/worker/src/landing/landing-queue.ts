import { type BranchBase, GitError } from "@tasks/git";
import type { Command } from "@tasks/runtime";
import pLimit, { type LimitFunction } from "p-limit";
import type { CheckContext } from "../checks/context.js";
import { skipIfPassed } from "../checks/passed-checks.js";
import { rerunAloneOnFailure } from "../checks/rerun-alone.js";
import { runCheck } from "../checks/run-check.js";
import type { QueueEvent } from "../job/events.js";
import type { Failure } from "../job/job.js";
import { type Merge, MergeQueue } from "../merge-queue/merge-queue.js";
import type { RunTask } from "../runs/run-step.js";
import { openLocks } from "./workplace.js";

/** Something to put on the branch: a task's work, an update from the base, or a revert. */
export interface Candidate {
  /** The task that the check is told of, if any. */
  task?: RunTask;
  check?: Command;
  step?: "check" | "baseline" | "guard";
  /** Writes the commit that the branch would move to from `onto`. */
  merge(onto: string): Promise<Merge>;
  onCheck?(): void;
  /** Called when the check has passed, to run it on the work with the earlier tests. */
  checkEarlierTests?(
    run: (commit: string) => Promise<Failure | undefined>,
  ): Promise<Failure | undefined>;
  /** Called when the check has passed. An event takes the candidate out of the queue. */
  beforeLand?(commit: string, onto: string): Promise<QueueEvent | undefined>;
}

export type LandingQueue = MergeQueue<Candidate>;

/** Connects a merge queue to a branch, to workspaces and to processes. Queues may share one `limit`. */
export function createLandingQueue(
  context: CheckContext,
  base: BranchBase,
  { checkJobs = 1, batch = 1 } = {},
  limit: LimitFunction = pLimit(checkJobs),
): LandingQueue {
  // With locks of its own, a queue sees the checks of the worker's other queues as another worker's.
  const locks = openLocks(context.runtime.dir);
  return new MergeQueue<Candidate>(
    {
      getTip: async () => (await base.read()).tip,
      merge: (candidate, onto) => candidate.merge(onto),
      beforeLand: async (candidate, commit, onto) => candidate.beforeLand?.(commit, onto),
      advance: (from, to) =>
        base.branch.advance(from, to).catch((error: unknown) => {
          if (!(error instanceof GitError && error.code === "content_refused")) throw error;
          return { kind: "push", cause: "The remote refuses the commit", output: error.message };
        }),
      async check(candidates, commit, signal) {
        const { check, step } = candidates[0] ?? {};
        if (!check) return undefined;
        for (const candidate of candidates) candidate.onCheck?.();
        const run = (some: Candidate[], commit: string, step: Candidate["step"]) => {
          const tasks = some.flatMap(({ task }) => task ?? []);
          return skipIfPassed(context, { check, commit, tasks }, () =>
            limit(() => {
              signal.throwIfAborted();
              return rerunAloneOnFailure(locks, signal, () =>
                runCheck(context, { check, commit, tasks, signal, step }),
              );
            }),
          );
        };
        let failure = await run(candidates, commit, step);
        for (const each of candidates)
          failure ??= await each.checkEarlierTests?.((earlier) => run([each], earlier, "guard"));
        return failure;
      },
    },
    checkJobs,
    batch,
  );
}

/** Checks a commit that is not to land. The queue keeps checks from getting in each other's way. */
export function checkCommit(
  queue: LandingQueue,
  commit: string,
  candidate: Pick<Candidate, "task" | "check" | "step">,
  signal: AbortSignal,
): Promise<QueueEvent> {
  const work: Candidate = { ...candidate, merge: async () => ({ kind: "merged", commit }) };
  return queue.submit({ work, isDryRun: true, signal });
}
