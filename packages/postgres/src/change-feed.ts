import type { Database } from "./database.js";
import { channel } from "./schema/announcing.js";

/** For a writer that died before it announced, and a pooler that passes no notifications. */
const pollMs = 2000;

const relistenMs = 200;

/** Tells subscribers of every process's commits. */
export class ChangeFeed {
  readonly #background: Database;
  readonly #list: string;
  readonly #listeners = new Set<() => void>();
  #timer?: NodeJS.Timeout;
  /** How far changes are known. Undefined while not listening. */
  #snapshot?: string;

  /** The `background` connection listens, and its notifications are to be passed to `tell`. */
  constructor(background: Database, list: string) {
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

  close(): void {
    this.#listeners.clear();
    clearTimeout(this.#timer);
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
