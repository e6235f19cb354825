import { type AttainableTask, compareIds, type Forecast, type TaskId } from "@tasks/core";

/** A forecast reads the whole list, so it may take at most this share of the worker's time. */
const maxForecastShare = { busy: 0.05, idle: 0.002 };

/**
 * The tasks to claim, best first: by priority, then by the longest remaining chain. It is only a
 * hint, since the list judges each claim.
 */
export class ReadyQueue {
  readonly #getForecast: () => Promise<Forecast>;
  #attainable = new Map<TaskId, AttainableTask>();
  /** The best is last. */
  #ready: AttainableTask[] = [];
  #refreshedAt = -Infinity;
  #costMs = 0;

  constructor(getForecast: () => Promise<Forecast>) {
    this.#getForecast = getForecast;
  }

  get isStale(): boolean {
    return performance.now() - this.#refreshedAt >= this.#costMs / maxForecastShare.busy;
  }

  /** With no change to the list, only time can free a task, as when a lease ends. */
  get isStaleWhenIdle(): boolean {
    return performance.now() - this.#refreshedAt >= this.#costMs / maxForecastShare.idle;
  }

  async refresh(): Promise<Forecast> {
    const began = performance.now();
    const forecast = await this.#getForecast();
    this.#attainable = new Map(forecast.attainable.map((task) => [task.id, task]));
    this.#ready = forecast.attainable.filter(({ isReady }) => isReady).sort(worstFirst);
    this.#refreshedAt = began;
    this.#costMs = performance.now() - began;
    return forecast;
  }

  /** Adds tasks that the worker's own work has freed, with no new forecast. */
  add(ids: TaskId[]): void {
    const tasks = ids.flatMap((id) => this.#attainable.get(id) ?? []);
    if (tasks.length < ids.length) this.#refreshedAt = -Infinity;
    // The sort is linear for an array that is sorted except for its end.
    if (tasks.length > 0) this.#ready = this.#ready.concat(tasks).sort(worstFirst);
  }

  pop(): TaskId | undefined {
    return this.#ready.pop()?.id;
  }
}

function worstFirst(a: AttainableTask, b: AttainableTask): number {
  return b.priority - a.priority || a.chainLength - b.chainLength || compareIds(b.id, a.id);
}
