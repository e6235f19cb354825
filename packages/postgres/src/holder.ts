import { currentProcess } from "@tasks/process";
import type { Database, Line } from "./database.js";

/** The name that this store's claims rest on. It renews itself until the store is closed. */
export class Holder {
  readonly name: string = `${Math.random().toString(36).slice(2, 10)}/${currentProcess()}`;

  readonly #database: Database;
  readonly #background: Database;
  readonly #list: string;
  readonly #lapseMs: number;
  #registration?: Promise<void>;
  #timer?: NodeJS.Timeout;
  #hasEnded = false;

  /** Renewals use the `background` connection, so that no long statement can hold them up. */
  constructor(database: Database, background: Database, list: string, lapseMs: number) {
    this.#database = database;
    this.#background = background;
    this.#list = list;
    this.#lapseMs = lapseMs;
  }

  register(): Promise<void> {
    this.#registration ??= this.#database
      .persist(async () => {
        await Promise.all([this.#renew(this.#database), this.#forgetGone()]);
        this.#renewAfter(this.#lapseMs / 4);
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
    clearTimeout(this.#timer);
    if (!this.#registration) return;
    const ending = this.#database.run(
      (sql) => sql`
        update tasks.holders set expires_at = null
        where list = ${this.#list} and name = ${this.name}`,
    );
    await Promise.allSettled([ending, this.#forgetGone()]);
  }

  #renewAfter(delayMs: number): void {
    if (this.#hasEnded) return;
    this.#timer = setTimeout(() => {
      this.#renew(this.#background).then(
        () => this.#renewAfter(this.#lapseMs / 4),
        () => this.#renewAfter(Math.min(this.#lapseMs / 10, 1000)),
      );
    }, delayMs).unref();
  }

  /** A holder that has lapsed comes back, with those of its claims that nobody has taken. */
  async #renew({ run }: Line): Promise<void> {
    await run(
      (sql) => sql`
        insert into tasks.holders
        select ${this.#list}, ${this.name}, lapse, clock_timestamp() + lapse
        from make_interval(secs => ${this.#lapseMs / 1000}) lapse
        on conflict (list, name) do update set lapse = excluded.lapse, expires_at = excluded.expires_at`,
    );
  }

  async #forgetGone(): Promise<void> {
    await this.#database.run((sql) => sql`select tasks.forget_gone_holders(${this.#list})`);
  }
}
