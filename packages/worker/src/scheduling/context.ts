import type { Clock } from "../clock.js";
import type { CheckedOptions } from "../options.js";
import type { StepContext } from "../steps/context.js";
import type { TimeSpent } from "../summary.js";
import type { Slots } from "./slots.js";

/** What the jobs of one worker share. */
export interface WorkerContext {
  options: CheckedOptions;
  /** The part that steps may use. */
  shared: Omit<StepContext, "claim" | "profile" | "slot">;
  clock: Clock;
  slots: Slots;
  time: TimeSpent;
  /** Why no further turn of an executor may start, if there is a reason. */
  getTurnLimit(): string | undefined;
}
