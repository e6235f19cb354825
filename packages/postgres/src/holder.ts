import { currentProcess } from "@tasks/process";
import type { Database, Line } from "./database.js";

/** The name that this store's claims rest on. It renews itself until the store is closed. */
export class Holder {
  readonly name: string = `${Math.random().toString(36).slice(2, 10)}/${currentProcess()}`;
  readonly lapseMs: number;

  readonly #database: Database;
  readonly #background: Database;
  readonly #list: string;
  #registration?: Promise<void>;
  #timer?: NodeJS.Timeout;
  #hasEnded = false;

  /** The `background` connection takes a renewal that a long statement would hold up. */
  constructor(database: Database, background: Database, list: string, lapseMs: number) {
    this.#database = database;
    this.#background = background;
    this.#list = list;
    this.lapseMs = lapseMs;
  }

  register(): Promise<void> {
    this.#registration ??= this.#database
      .persist(async () => {
        await Promise.all([this.#renew(this.#database), this.#forgetGone()]);
        this.#keepRenewing();
      })
      .catch((error: unknown) => {
        this.#registration = undefined;
        throw error;
      });
    return this.#registration;
  }

  /** Frees the claims at once. Should the database be away, they lapse instead. */
  async end(): Promise<void> {
    this.#hasEnded = true;
    clearInterval(this.#timer);
    if (!this.#registration) return;
    const ending = this.#database.run(
      (sql) => sql`
        update tasks.holders set expires_at = null
        where list = ${this.#list} and name = ${this.name}`,
    );
    await Promise.allSettled([ending, this.#forgetGone()]);
  }

  #keepRenewing(): void {
    if (this.#hasEnded) return;
    this.#timer = setInterval(() => {
      const idle = [this.#database, this.#background].find(({ isIdle }) => isIdle);
      // A failure leaves time for two more tries.
      if (idle) this.#renew(idle).catch(() => {});
    }, this.lapseMs / 4).unref();
  }

  async #renew({ run }: Line): Promise<void> {
    await run((sql) => sql`select tasks.renew(${this.#list}, ${this.name}, ${this.lapseMs})`);
  }

  async #forgetGone(): Promise<void> {
    await this.#database.run((sql) => sql`select tasks.forget_gone_holders(${this.#list})`);
  }
}
