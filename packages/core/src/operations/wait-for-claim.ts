import { TaskError } from "../errors.js";
import type { CheckedClaim } from "../model/inputs.js";
import type { TaskWithContext } from "../model/task.js";
import { monotonicMs } from "../time.js";
import { claimTask } from "./claim.js";
import type { Session } from "./session.js";

/** Nothing is written when a process dies or a lease expires, so waiters poll at this interval. */
export const abandonmentCheckMs = 400;

/** Claims as soon as a task is available. Returns undefined if the wait ends first. */
export async function claimWhenReady(
  session: Session,
  options: CheckedClaim,
): Promise<TaskWithContext | undefined> {
  const deadline = monotonicMs() + (options.wait === true ? Infinity : Number(options.wait));
  const { signal } = options;
  let hasChanged = false;
  let wake = (): void => {};
  const onChange = (): void => {
    hasChanged = true;
    wake();
  };
  const unsubscribe = session.store.subscribe(onChange);
  const forget = session.onClose(onChange);
  signal?.addEventListener("abort", onChange);
  try {
    while (!session.isClosed && !signal?.aborted) {
      hasChanged = false;
      const task = await claimTask(session, options).catch((error: unknown) => {
        const code = error instanceof TaskError ? error.code : undefined;
        if (code === "closed" && session.isClosed) return undefined;
        if (code !== "blocked" || monotonicMs() >= deadline) throw error;
      });
      if (task) return task;
      const remaining = deadline - monotonicMs();
      if (remaining <= 0) break;
      if (hasChanged) continue;
      await new Promise<void>((resolve) => {
        const timer = setTimeout(() => wake(), Math.min(Math.ceil(remaining), abandonmentCheckMs));
        wake = () => resolve(clearTimeout(timer));
      });
    }
    return undefined;
  } finally {
    unsubscribe();
    forget();
    signal?.removeEventListener("abort", onChange);
  }
}
