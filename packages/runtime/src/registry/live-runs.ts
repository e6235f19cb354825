import { isDeepStrictEqual } from "node:util";
import type { LiveRuns, RunsSnapshot, Runtime } from "../base/runtime.js";
import { isFinal, type TaskState } from "../base/state.js";

/** Follows a runtime's runs while it has subscribers. It keeps no process alive. */
export class LiveRunsView implements LiveRuns {
  readonly #runtime: Runtime;
  readonly #listeners = new Set<() => void>();
  #snapshot: RunsSnapshot = { loaded: false, runs: [], warnings: [] };
  /** The runs to leave out. Without `all`, the first read fills it with those that have ended. */
  #excluded: Set<string> | undefined;
  #stopWatching: (() => void) | undefined;
  #isReading = false;
  #isStale = false;

  constructor(runtime: Runtime, all: boolean) {
    this.#runtime = runtime;
    if (all) this.#excluded = new Set();
  }

  readonly getSnapshot = (): RunsSnapshot => this.#snapshot;

  readonly subscribe = (listener: () => void): (() => void) => {
    // A wrapper, so that one function can be subscribed twice.
    const subscription = (): void => listener();
    this.#listeners.add(subscription);
    if (!this.#stopWatching) {
      this.#stopWatching = this.#runtime.watch(() => void this.#refresh());
      void this.#refresh();
    }
    return () => {
      this.#listeners.delete(subscription);
      if (this.#listeners.size > 0) return;
      this.#stopWatching?.();
      this.#stopWatching = undefined;
    };
  };

  /** Changes that arrive during a read cause one more read. */
  async #refresh(): Promise<void> {
    this.#isStale = true;
    if (this.#isReading) return;
    this.#isReading = true;
    while (this.#isStale && this.#stopWatching) {
      this.#isStale = false;
      // After an error, the watch calls again within a second.
      const snapshot = await this.#readRuns().then(
        (runs) => ({ loaded: true, runs, warnings: [] }),
        (error: Error) => ({
          ...this.#snapshot,
          warnings: [`Cannot read the runs: ${error.message}`],
        }),
      );
      this.#publish(snapshot);
    }
    this.#isReading = false;
  }

  async #readRuns(): Promise<TaskState[]> {
    const ids = this.#runtime.ids();
    if (!this.#excluded) {
      const unfinished = new Set((await this.#runtime.list()).map(({ id }) => id));
      this.#excluded = new Set(ids.filter((id) => !unfinished.has(id)));
    }
    const previous = new Map(this.#snapshot.runs.map((run) => [run.id, run]));
    const runs: TaskState[] = [];
    for (const id of ids) {
      if (this.#excluded.has(id)) continue;
      const before = previous.get(id);
      // A run that has ended does not change, so its record is read only once.
      const run = before && isFinal(before.status) ? before : await this.#runtime.get(id);
      if (run) runs.push(before && isDeepStrictEqual(run, before) ? before : run);
    }
    return runs.sort((first, second) => first.startTime - second.startTime);
  }

  #publish(snapshot: RunsSnapshot): void {
    if (isDeepStrictEqual(snapshot, this.#snapshot)) return;
    this.#snapshot = snapshot;
    for (const listener of [...this.#listeners]) {
      try {
        listener();
      } catch (error) {
        process.emitWarning(error as Error);
      }
    }
  }
}
