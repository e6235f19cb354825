import { currentProcess } from "@tasks/process";
import type { Database, Queryable } from "./connection/database.js";

/** Keeps this store's claims alive, by renewing its row in `tasks.holders` until the store closes. */
export class Heartbeat {
  /** The name by which claims refer to this store. */
  readonly holder: string = `${Math.random().toString(36).slice(2, 10)}/${currentProcess()}`;
  readonly timeoutMs: number;

  readonly #database: Database;
  readonly #background: Database;
  readonly #list: string;
  #registration?: Promise<void>;
  #timer?: NodeJS.Timeout;
  #hasEnded = false;

  /** The `background` connection is used when a long statement would delay a heartbeat. */
  constructor(database: Database, background: Database, list: string, timeoutMs: number) {
    this.#database = database;
    this.#background = background;
    this.#list = list;
    this.timeoutMs = timeoutMs;
  }

  register(): Promise<void> {
    this.#registration ??= this.#database
      .withRetry(async () => {
        await Promise.all([this.#renew(this.#database), this.#deleteExpiredHolders()]);
        this.#keepRenewing();
      })
      .catch((error: unknown) => {
        this.#registration = undefined;
        throw error;
      });
    return this.#registration;
  }

  /** Frees the claims at once. If the database is unreachable, they expire instead. */
  async end(): Promise<void> {
    this.#hasEnded = true;
    clearInterval(this.#timer);
    if (!this.#registration) return;
    const ending = this.#database.run(
      (sql) => sql`
        update tasks.holders set expires_at = null
        where list = ${this.#list} and name = ${this.holder}`,
    );
    await Promise.allSettled([ending, this.#deleteExpiredHolders()]);
  }

  #keepRenewing(): void {
    if (this.#hasEnded) return;
    this.#timer = setInterval(() => {
      const idle = [this.#database, this.#background].find(({ isIdle }) => isIdle);
      // A failure leaves time for two more tries.
      if (idle) this.#renew(idle).catch(() => {});
    }, this.timeoutMs / 4).unref();
  }

  async #renew({ run }: Queryable): Promise<void> {
    // Behind a pooler a server restart may not disconnect us, so the uptime is recorded here too.
    await run(
      (sql) => sql`
      select tasks.renew(${this.#list}, ${this.holder}, ${this.timeoutMs}), tasks.note_uptime()`,
    );
  }

  async #deleteExpiredHolders(): Promise<void> {
    await this.#database.run((sql) => sql`select tasks.forget_gone_holders(${this.#list})`);
  }
}
