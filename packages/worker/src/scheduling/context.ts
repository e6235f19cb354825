import { inWorkspaces } from "../checks/context.js";
import type { Clock } from "../clock.js";
import type { CheckedOptions } from "../options.js";
import type { Isolation, StepContext } from "../steps/context.js";
import type { TimeSpent } from "../summary.js";
import type { Branches } from "./branches.js";
import type { Slots } from "./slots.js";

/** What the jobs of one worker share. */
export interface WorkerContext {
  options: CheckedOptions;
  /** The part that steps may use. It names a branch only in the context of one job. */
  shared: Omit<StepContext, "claim" | "profile" | "slot">;
  branches: Branches;
  /** Aborted when the worker is interrupted. */
  signal: AbortSignal;
  clock: Clock;
  slots: Slots;
  time: TimeSpent;
  /** Why no further turn of an executor may start, if there is a reason. */
  getTurnLimit(): string | undefined;
}

/** The context for work on one branch or, with none, in the worker's own folder. */
export function onBranch(worker: WorkerContext, isolation: Isolation | undefined): WorkerContext {
  const shared = isolation ? inWorkspaces(worker.shared, isolation.pool) : worker.shared;
  return { ...worker, shared: { ...shared, isolation } };
}
