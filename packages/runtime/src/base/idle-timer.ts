import type { RunContext } from "./run-type.js";
import { activeMs } from "./state.js";
import { setDeadline } from "./time.js";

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

  start(timeoutMs: number, subject: string): void {
    this.#cancel = setDeadline(
      () => this.#lastActiveMs + timeoutMs - activeMs(this.#run.state),
      () => void this.#run.stop("idle", `${subject} was silent for ${timeoutMs / 1000} s`),
    );
  }

  stop(): void {
    this.#cancel?.();
  }
}
