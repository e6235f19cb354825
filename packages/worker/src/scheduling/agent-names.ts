import { generateAgentName, type TaskList } from "@tasks/core";

/**
 * A name for each claimed task, so that an agent never takes a neighbour's task for its own. The
 * first is the worker's own name, and the others are numbered from 2.
 */
export class AgentNames {
  readonly base: string;
  readonly #list: TaskList;
  readonly #handles: TaskList[] = [];
  readonly #busy = new Set<TaskList>();

  constructor(list: TaskList) {
    this.#list = list;
    this.base = list.settings.generatedName ? generateAgentName("worker") : list.agent;
  }

  get all(): string[] {
    return [this.base, ...this.#handles.slice(1).map(({ agent }) => agent)];
  }

  /** A handle that holds no task: the one with this name, or any. */
  findFree(name?: string): TaskList | undefined {
    const free = this.#handles.find(
      (handle) => !this.#busy.has(handle) && (name ?? handle.agent) === handle.agent,
    );
    if (free || name !== undefined) return free;
    const number = this.#handles.length + 1;
    const { generatedName } = this.#list.settings;
    const handle = this.#list.as(number === 1 ? this.base : `${this.base}-${number}`, {
      generatedName,
      oneShot: false,
    });
    this.#handles.push(handle);
    return handle;
  }

  occupy(handle: TaskList): void {
    this.#busy.add(handle);
  }

  free(handle: TaskList): void {
    this.#busy.delete(handle);
  }

  async close(): Promise<void> {
    await Promise.all(this.#handles.map((handle) => handle.close()));
  }
}
