import type { RunContext } from "../../base/run-type.js";
import { activeMs } from "../../base/state.js";
import { setDeadline } from "../../base/time.js";

/** Stops a run that has shown no activity for a while. Time spent paused does not count. */
export class IdleTimer {
  readonly #run: RunContext;
  #lastActiveMs = 0;
  #cancel: (() => void) | undefined;

  constructor(run: RunContext) {
    this.#run = run;
  }

  markActive(): void {
    // The clock of a pending run starts again from zero when it begins to run.
    if (this.#run.state.status === "running") this.#lastActiveMs = activeMs(this.#run.state);
  }

  start(timeoutMs: number): void {
    this.#cancel = setDeadline(
      () => this.#lastActiveMs + timeoutMs - activeMs(this.#run.state),
      () => void this.#run.stop("idle", `The agent was silent for ${timeoutMs / 1000} s`),
    );
  }

  stop(): void {
    this.#cancel?.();
  }
}
