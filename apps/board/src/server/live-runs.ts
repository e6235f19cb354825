import { isDeepStrictEqual } from "node:util";
import { activeMs, describeStatus, isFinal, type Runtime, type TaskState } from "@tasks/runtime";
import type { RunRow } from "../protocol.js";
import type { Source } from "./deltas.js";

function rowOf(run: TaskState): RunRow {
  const progress = "progress" in run ? run.progress : undefined;
  const to = run.endTime ?? run.pausedAt;
  return {
    id: run.id,
    type: run.type,
    status: run.pausedAt === undefined ? run.status : "paused",
    outcome: describeStatus(run),
    description: run.description,
    command: "command" in run ? run.command : undefined,
    cwd: run.cwd,
    starter: run.starter,
    startTime: run.startTime,
    clock: { from: (to ?? 0) - activeMs(run, 0), to },
    hasEnded: isFinal(run.status),
    progress: progress && {
      tools: progress.toolUseCount,
      tokens: progress.tokenCount,
      activity: progress.summary ?? progress.recentActivities.at(-1)?.description,
    },
  };
}

/** The runs of every process in a runtime's folder, followed while a page is looking. */
export class LiveRuns implements Source<RunRow> {
  readonly #runtime: Runtime;
  readonly #listeners = new Set<() => void>();
  #rows = new Map<string, RunRow>();
  #current?: { items: RunRow[]; warnings: string[] };
  #unwatch?: () => void;
  #queue = Promise.resolve();
  #isQueued = false;

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
  }

  readonly current = (): { items: RunRow[]; warnings: string[] } | undefined => this.#current;

  readonly subscribe = (listener: () => void): (() => void) => {
    this.#listeners.add(listener);
    this.#unwatch ??= this.#runtime.watch(() => this.#refreshSoon());
    this.#refreshSoon();
    return () => {
      this.#listeners.delete(listener);
      if (this.#listeners.size > 0) return;
      this.#unwatch?.();
      this.#unwatch = undefined;
    };
  };

  #refreshSoon(): void {
    if (!this.#isQueued) this.#queue = this.#queue.then(() => this.#refresh());
    this.#isQueued = true;
  }

  async #refresh(): Promise<void> {
    this.#isQueued = false;
    const warnings: string[] = [];
    try {
      this.#rows = await this.#look();
    } catch (error) {
      warnings.push(`Cannot read the runs: ${(error as Error).message}`);
    }
    const next = { items: [...this.#rows.values()], warnings };
    if (isDeepStrictEqual(next, this.#current)) return;
    this.#current = next;
    for (const listener of this.#listeners) listener();
  }

  async #look(): Promise<Map<string, RunRow>> {
    const rows = new Map<string, RunRow>();
    for (const id of this.#runtime.ids()) {
      const last = this.#rows.get(id);
      // The record of a run that has ended never changes.
      if (last?.hasEnded) {
        rows.set(id, last);
        continue;
      }
      const run = await this.#runtime.get(id);
      const row = run && rowOf(run);
      if (row) rows.set(id, last && isDeepStrictEqual(last, row) ? last : row);
    }
    return rows;
  }
}
