import { generateAgentName, type TaskList } from "@tasks/core";

/**
 * A name for each task at work, so that an agent never takes a neighbour's task for its own.
 * The first is the worker's own name, and the others are numbered from 2.
 */
export class Slots {
  readonly #list: TaskList;
  readonly #name: string;
  readonly #count: number;
  readonly #handles: TaskList[] = [];
  readonly #busy = new Set<TaskList>();

  constructor(list: TaskList, count: number) {
    this.#list = list;
    this.#name = list.settings.generatedName ? generateAgentName("worker") : list.agent;
    this.#count = count;
  }

  /** A slot is made only when all the others are busy. */
  free(): TaskList[] {
    const free = this.#handles.filter((handle) => !this.#busy.has(handle));
    const number = this.#handles.length + 1;
    if (free.length > 0 || number > this.#count) return free;
    const { generatedName } = this.#list.settings;
    const name = number === 1 ? this.#name : `${this.#name}-${number}`;
    const handle = this.#list.as(name, { generatedName, oneShot: false });
    this.#handles.push(handle);
    return [handle];
  }

  has(name: string): boolean {
    return name === this.#name || this.#handles.some(({ agent }) => agent === name);
  }

  occupy(slot: TaskList): void {
    this.#busy.add(slot);
  }

  vacate(slot: TaskList): void {
    this.#busy.delete(slot);
  }

  async close(): Promise<void> {
    await Promise.all(this.#handles.map((handle) => handle.close()));
  }
}
