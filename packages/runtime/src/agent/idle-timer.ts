import { activeMs } from "../state.js";
import { longestDelayMs } from "../waiting.js";
import type { AgentRun } from "./agent-run.js";

/** Keeps a paused run that is about to go idle from being checked in a tight loop. */
const minCheckIntervalMs = 100;

/** Stops a run that has shown no activity for a while. Time spent paused does not count. */
export class IdleTimer {
  readonly #run: AgentRun;
  #lastActiveMs = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(run: AgentRun) {
    this.#run = run;
  }

  markActive(): void {
    // The clock of a pending run starts again from zero when it begins to run.
    if (this.#run.state.status === "running") this.#lastActiveMs = activeMs(this.#run.state);
  }

  start(timeoutMs: number): void {
    const check = (): void => {
      const remainingMs = timeoutMs - (activeMs(this.#run.state) - this.#lastActiveMs);
      if (remainingMs > 0) schedule(remainingMs);
      else void this.#run.stop("idle", `The agent was silent for ${timeoutMs / 1000} s`);
    };
    const schedule = (delayMs: number): void => {
      const boundedMs = Math.min(Math.max(delayMs, minCheckIntervalMs), longestDelayMs);
      this.#timer = setTimeout(check, boundedMs);
    };
    schedule(timeoutMs);
  }

  stop(): void {
    clearTimeout(this.#timer);
  }
}
