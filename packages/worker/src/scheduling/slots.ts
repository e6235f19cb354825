import pLimit, { type LimitFunction } from "p-limit";

/** Resolves, in the order of asking, with the function that gives the permit back. */
function acquire(limit: LimitFunction): Promise<() => void> {
  return new Promise((resolve) => void limit(() => new Promise<void>(resolve)));
}

/** The permits that jobs wait for. A task that is already claimed gets a free slot before a new one does. */
export class Slots {
  readonly #limit: LimitFunction;
  readonly #mutexes = new Map<string, LimitFunction>();
  #wanted = 0;

  constructor(size: number) {
    this.#limit = pLimit(size);
  }

  get isAvailable(): boolean {
    return this.#wanted < this.#limit.concurrency;
  }

  async acquire(): Promise<() => void> {
    this.#wanted++;
    const release = await acquire(this.#limit);
    return () => {
      this.#wanted--;
      release();
    };
  }

  acquireMutex(name: string): Promise<() => void> {
    const mutex = this.#mutexes.get(name) ?? pLimit(1);
    this.#mutexes.set(name, mutex);
    return acquire(mutex);
  }
}
