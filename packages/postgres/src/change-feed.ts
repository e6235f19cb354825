import type { Database } from "./database.js";

const channel = "tasks_changed";

/**
 * A transaction that notifies takes a server-wide lock until it is on disk. So only a lone commit
 * carries its notification, and a stream of them is announced once in this time.
 */
const announceEveryMs = 25;

/** For a writer that died before it announced, and a pooler that passes no notifications. */
const pollMs = 2000;

const relistenMs = 200;

/** Tells other processes of our commits, and our subscribers of everyone's. */
export class ChangeFeed {
  readonly #database: Database;
  readonly #background: Database;
  readonly #list: string;
  readonly #listeners = new Set<() => void>();
  #announcedAt = -Infinity;
  #announcement?: NodeJS.Timeout;
  #timer?: NodeJS.Timeout;
  /** How far changes are known. Undefined while not listening. */
  #snapshot?: string;

  /** The `background` connection listens, and its notifications are to be passed to `tell`. */
  constructor(database: Database, background: Database, list: string) {
    this.#database = database;
    this.#background = background;
    this.#list = list;
    background.onLoss = () => {
      this.#snapshot = undefined;
      this.#checkAfter(relistenMs);
    };
  }

  subscribe(listener: () => void): () => void {
    const subscription = (): void => listener();
    this.#listeners.add(subscription);
    if (this.#listeners.size === 1) this.#checkAfter(this.#snapshot ? pollMs : 0);
    return () => this.#listeners.delete(subscription);
  }

  tell(): void {
    for (const listener of [...this.#listeners]) listener();
  }

  /** The channel that the next commit should notify, if any. */
  nextChannel(): string | null {
    return performance.now() - this.#announcedAt > 2 * announceEveryMs ? channel : null;
  }

  committed(notified: string | null): void {
    if (notified) this.#announcedAt = performance.now();
    // Short, and left referenced so that a process does not exit with a change unannounced.
    else this.#announcement ??= setTimeout(() => this.#announce(), announceEveryMs);
    this.tell();
  }

  async close(): Promise<void> {
    this.#listeners.clear();
    clearTimeout(this.#timer);
    if (this.#announcement) await this.#announce();
  }

  async #announce(): Promise<void> {
    this.#announcement = void clearTimeout(this.#announcement);
    this.#announcedAt = performance.now();
    await this.#database
      .run((sql) => sql`select pg_notify(${channel}, ${this.#list})`)
      // Listeners catch up when they reconnect or poll.
      .catch(() => {});
  }

  #checkAfter(delayMs: number): void {
    clearTimeout(this.#timer);
    if (this.#listeners.size === 0) return;
    this.#timer = setTimeout(() => {
      this.#check().then(
        () => this.#checkAfter(pollMs),
        () => this.#checkAfter(relistenMs),
      );
    }, delayMs).unref();
  }

  async #check(): Promise<void> {
    const { run } = this.#background;
    const earlier = this.#snapshot;
    if (earlier === undefined) await run((sql) => sql`listen ${sql(channel)}`);
    const [row] = await run(
      (sql) => sql`
        select pg_current_snapshot()::text as snapshot,
          exists (select from tasks.changed_ids(${this.#list}, ${earlier ?? null}::text::pg_snapshot))
            as has_changed`,
    );
    this.#snapshot = row?.snapshot;
    // What happened before we listened is not known, so subscribers must look for themselves.
    if (earlier === undefined || row?.has_changed) this.tell();
  }
}
