import { singleLine } from "@tasks/core";
import type { Runtime, TaskState } from "@tasks/runtime";
import { style } from "../terminal/style.js";
import { runTable, statusLine } from "./run-table.js";

const showEndedForMs = 30_000;

/** A list's unfinished runs, and those that have ended while it was watched. */
export class LiveRuns {
  readonly close: () => void;
  readonly #runtime: Runtime;
  readonly #onChange: (line: string) => void;
  readonly #shown = new Map<string, TaskState>();
  #ended: Set<string> | undefined;
  #isRefreshing = false;

  /** `onChange` is given a line for each run that appears or changes its status. */
  constructor(runtime: Runtime, onChange: (line: string) => void = () => {}) {
    this.#runtime = runtime;
    this.#onChange = onChange;
    this.close = runtime.watch(() => void this.#refresh());
    void this.#refresh();
  }

  /** At most `height` lines to put under the tasks, unfinished runs first. */
  lines(width: number, height: number): string[] {
    const runs = [...this.#shown.values()].sort(
      (first, second) => (second.endTime ?? Number.MAX_VALUE) - (first.endTime ?? Number.MAX_VALUE),
    );
    if (runs.length === 0 || height < 3) return [];
    const count = Math.min(runs.length, height - 2);
    const heading = count < runs.length ? `Runs (${count} of ${runs.length})` : "Runs";
    return ["", style.bold(heading), ...runTable(runs.slice(0, count), width)];
  }

  async #refresh(): Promise<void> {
    if (this.#isRefreshing) return;
    this.#isRefreshing = true;
    try {
      await this.#readRuns();
    } catch {
      // The watch calls again within a second.
    }
    this.#isRefreshing = false;
  }

  async #readRuns(): Promise<void> {
    const ids = this.#runtime.ids();
    if (!this.#ended) {
      const unfinished = new Set((await this.#runtime.list()).map((run) => run.id));
      this.#ended = new Set(ids.filter((id) => !unfinished.has(id)));
    }
    for (const id of ids) {
      const run = this.#ended.has(id) ? undefined : await this.#runtime.get(id);
      if (!run) continue;
      const before = this.#shown.get(id);
      this.#shown.set(id, run);
      if (run.endTime !== undefined) this.#ended.add(id);
      if (before && statusLine(before) === statusLine(run)) continue;
      this.#onChange(`${statusLine(run)} · ${singleLine(run.description)}`);
    }
    const existing = new Set(ids);
    for (const { id, endTime = Number.MAX_VALUE } of this.#shown.values()) {
      if (!existing.has(id) || Date.now() - endTime > showEndedForMs) this.#shown.delete(id);
    }
  }
}
