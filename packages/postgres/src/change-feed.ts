import type { Database } from "./connection/database.js";

/** With LISTEN, polling only covers a writer that died before it sent its notification. */
const pollWithListenMs = 2000;
const pollWithoutListenMs = 200;
const reconnectDelayMs = 200;

/** Tells subscribers of every process's commits, by LISTEN where that works and by polling. */
export class ChangeFeed {
  readonly #background: Database;
  readonly #list: string;
  readonly #listeners = new Set<() => void>();
  #timer?: NodeJS.Timeout;
  #pollMs = pollWithListenMs;
  /** The database snapshot of the last poll. Undefined until the first poll on a connection. */
  #snapshot?: string;

  /** Notifications on the `background` connection must be passed to `emit`. */
  constructor(background: Database, list: string) {
    this.#background = background;
    this.#list = list;
    background.onDisconnect = () => {
      this.#snapshot = undefined;
      this.#pollAfter(reconnectDelayMs);
    };
  }

  subscribe(listener: () => void): () => void {
    const subscription = (): void => listener();
    this.#listeners.add(subscription);
    if (this.#listeners.size === 1) this.#pollAfter(this.#snapshot ? this.#pollMs : 0);
    return () => this.#listeners.delete(subscription);
  }

  emit(): void {
    for (const listener of [...this.#listeners]) listener();
  }

  close(): void {
    this.#listeners.clear();
    clearTimeout(this.#timer);
  }

  #pollAfter(delayMs: number): void {
    clearTimeout(this.#timer);
    if (this.#listeners.size === 0) return;
    this.#timer = setTimeout(() => {
      this.#poll().then(
        () => this.#pollAfter(this.#pollMs),
        () => this.#pollAfter(reconnectDelayMs),
      );
    }, delayMs).unref();
  }

  async #poll(): Promise<void> {
    const earlier = this.#snapshot;
    if (earlier === undefined) await this.#listenIfDirect();
    const [row] = await this.#background.run(
      (sql) => sql`
        select pg_current_snapshot()::text as snapshot,
          exists (select from tasks.changed_ids(${this.#list}, ${earlier ?? null}::text::pg_snapshot))
            as has_changed`,
    );
    this.#snapshot = row?.snapshot;
    // Changes from before the first poll are unknown, so subscribers must read the list again.
    if (earlier === undefined || row?.has_changed) this.emit();
  }

  /** A pooler accepts LISTEN and delivers nothing. It reveals itself by its own process id. */
  async #listenIfDirect(): Promise<void> {
    const { run } = this.#background;
    const result = await run((sql) => sql`select pg_backend_pid() as pid`);
    const isDirect = result[0]?.pid === result.state.pid;
    if (isDirect) await run((sql) => sql`listen tasks_changed`);
    this.#pollMs = isDirect ? pollWithListenMs : pollWithoutListenMs;
  }
}
