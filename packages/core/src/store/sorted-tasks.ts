import type { StoredTask } from "../model/task.js";

type Order = (a: StoredTask, b: StoredTask) => number;

/** A sorted array of tasks that stays sorted through updates. */
export class SortedTasks {
  readonly items: StoredTask[];
  readonly #order: Order;

  constructor(tasks: StoredTask[], order: Order) {
    this.items = tasks.sort(order);
    this.#order = order;
  }

  /** Takes `old` out if it is there, and puts `current` in. */
  replace(old: StoredTask | undefined, current: StoredTask | undefined): void {
    const at = old ? this.#findPosition(old) : -1;
    if (old && this.items[at] === old) {
      if (current && this.#order(old, current) === 0) {
        this.items[at] = current;
        return;
      }
      this.items.splice(at, 1);
    }
    if (current) this.items.splice(this.#findPosition(current), 0, current);
  }

  #findPosition(task: StoredTask): number {
    let [low, high] = [0, this.items.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (this.#order(this.items[middle] as StoredTask, task) < 0) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
