import { randomUUID } from "node:crypto";
import type { Locks } from "@tasks/process/locks";
import { systemClock } from "../clock.js";
import type { Failure } from "../job/job.js";

/** A check that fails beside another worker's, as on a fixed port, is repeated with theirs held off. */
export async function rerunAloneOnFailure(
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
  const name = `check.${randomUUID()}`;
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
