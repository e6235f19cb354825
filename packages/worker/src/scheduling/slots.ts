import type { Locks } from "../lock.js";

/** A counting semaphore. Tasks that are already claimed get a free slot before a new one does. */
export class Semaphore {
  readonly #waiters: (() => void)[] = [];
  #free: number;

  constructor(size: number) {
    this.#free = size;
  }

  get isAvailable(): boolean {
    return this.#free > 0;
  }

  /** Resolves with the function that releases the permit. It takes a free permit at once. */
  async acquire(): Promise<() => void> {
    if (this.#free > 0) this.#free--;
    else await new Promise<void>((resolve) => this.#waiters.push(resolve));
    return () => {
      const next = this.#waiters.shift();
      if (next) next();
      else this.#free++;
    };
  }
}

export interface SlotNumber {
  /** `TASK_SLOT`: the smallest number from 1 that no other running step on this list has. */
  number: number;
  release(): void;
}

export function takeSlotNumber(locks: Locks): SlotNumber {
  let number = 1;
  while (!locks.tryLock(`slot-${number}`)) number++;
  return { number, release: () => locks.unlock(`slot-${number}`) };
}
