import type { Workspace } from "@tasks/git";
import { systemClock } from "../clock.js";
import type { StepContext } from "../context.js";
import { formatTitle } from "../git/commit-messages.js";
import type { IntegrationBranch } from "../git/integration-branch.js";
import type { WorkspacePool } from "../git/workspace-pool.js";
import type { Failure } from "../job/job.js";
import { type Locks, randomName } from "../lock.js";
import { takeSlotNumber } from "../scheduling/slots.js";
import { mustLeaveQueue, runCheck, runHooks } from "../steps/check.js";
import { prepareWorkspace } from "../steps/prepare.js";
import type { QueueBackend } from "./merge-queue.js";

type Contexts = [StepContext, ...StepContext[]];

/** Connects the merge queue to git, to workspaces and to processes. */
export function createQueueBackend(
  branch: IntegrationBranch,
  pool: WorkspacePool,
  locks: Locks,
): QueueBackend<StepContext> {
  /** Runs `use` on the files of a commit, plus what the preparation adds, and nothing else. */
  function inPreparedCopy(
    contexts: Contexts,
    commit: string,
    signal: AbortSignal,
    use: (workspace: Workspace, slot: number) => Promise<Failure | undefined>,
  ): Promise<Failure | undefined> {
    const { number: slot, release } = takeSlotNumber(locks);
    const prepareAndUse = async (workspace: Workspace): Promise<Failure | undefined> => {
      const { hasPrepare } = contexts[0].getSituation();
      const failure = hasPrepare
        ? await prepareWorkspace(workspace, { contexts, slot, signal })
        : undefined;
      return failure ?? use(workspace, slot);
    };
    return pool.withCopy(commit, prepareAndUse).finally(release);
  }

  return {
    getTip: () => branch.getTip(),
    merge: ({ job, claim }, onto) => branch.merge(job, onto, `Merge ${formatTitle(claim.task)}`),
    advance: (from, to) => branch.advance(from, to),

    async check(works, commit, signal, step) {
      const contexts = works as Contexts;
      if (!contexts[0].profile.check) return undefined;
      for (const context of contexts) context.record({ kind: "check_started" });
      return confirmAcrossWorkers(locks, signal, () =>
        inPreparedCopy(contexts, commit, signal, ({ cwd }, slot) =>
          runCheck({ contexts, cwd, slot, signal }, step),
        ),
      );
    },

    async confirm(context, commit, isDryRun) {
      if (await mustLeaveQueue(context)) return { kind: "skipped" };
      if (isDryRun || !context.claim.list.hasCompletionHooks()) return undefined;
      const { signal } = context.claim;
      const failure = await inPreparedCopy([context], commit, signal, ({ cwd }) =>
        runHooks(context, cwd),
      );
      if (await mustLeaveQueue(context)) return { kind: "skipped" };
      return failure && { kind: "failed", failure };
    },
  };
}

/** A check that fails beside another worker's, as on a fixed port, is repeated with theirs held off. */
async function confirmAcrossWorkers(
  locks: Locks,
  signal: AbortSignal,
  check: () => Promise<Failure | undefined>,
): Promise<Failure | undefined> {
  const waitUntil = async (isReady: () => boolean): Promise<void> => {
    while (!isReady()) {
      await systemClock.sleep(50 + Math.random() * 100, signal);
      signal.throwIfAborted();
    }
  };
  const name = `check.${randomName()}`;
  await waitUntil(() => {
    locks.share(name);
    if (!locks.isHeldByOthers("check-alone")) return true;
    locks.unlock(name);
    return false;
  });
  const overlappedAtStart = locks.isHeldByOthers("check");
  const failure = await check().finally(() => locks.unlock(name));
  if (!failure || failure.isFinal || !(overlappedAtStart || locks.isHeldByOthers("check")))
    return failure;

  await waitUntil(() => locks.tryLock("check-alone"));
  try {
    await waitUntil(() => !locks.isHeldByOthers("check"));
    return await check();
  } finally {
    locks.unlock("check-alone");
  }
}
