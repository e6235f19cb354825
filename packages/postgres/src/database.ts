import { setTimeout as sleep } from "node:timers/promises";
import { TaskError } from "@tasks/core";
import type { ISql, Sql } from "postgres";
import { addressOf, type ClientOptions, createClient } from "./client.js";
import { asTaskError, Interruption } from "./errors.js";

export type Statement<Rows = unknown> = (sql: ISql) => PromiseLike<Rows>;

/** Somewhere to send a statement: the database itself, or a transaction. */
export interface Line {
  /** Tries once. `extraMs` is how much longer than usual a large statement may take. */
  run: <Rows>(statement: Statement<Rows>, extraMs?: number) => Promise<Rows>;
  /** Like `run`, and ends any transaction in the same round trip, so its locks wait on no client. */
  runLast: Line["run"];
}

export interface DatabaseOptions {
  url: string;
  /** How long `persist` goes on trying. */
  reconnectMs: number;
  /** A connection that owes a reply and is silent for this long counts as lost. */
  silenceMs: number;
  client?: ClientOptions;
}

/** The server ends a transaction whose client is silent for this long, and so frees its locks. */
const stalledTransactionMs = 5000;

/** One connection, made again when it is lost. Statements are pipelined, and answered in order. */
export class Database implements Line {
  readonly address: string;
  /** How many times the connection has been lost. */
  losses = 0;
  onLoss?: () => void;

  readonly #options: DatabaseOptions;
  #sql: Sql;
  #isClosed = false;
  #unanswered = 0;
  #transactions = 0;
  #extraMs = 0;
  #lastHeard = 0;
  #watchdog?: NodeJS.Timeout;

  constructor(options: DatabaseOptions) {
    this.#options = options;
    this.#sql = this.#createClient();
    this.address = addressOf(this.#sql);
  }

  get isIdle(): boolean {
    return this.#unanswered + this.#transactions === 0;
  }

  readonly run: Line["run"] = (statement, extraMs) => this.#send(this.#sql, statement, extraMs);
  readonly runLast: Line["run"] = this.run;

  /** Repeats `work` while the server is away, for a bounded time. */
  async persist<Value>(work: (tries: number) => Promise<Value>): Promise<Value> {
    let deadline: number | undefined;
    for (let tries = 0; ; tries++) {
      try {
        return await work(tries);
      } catch (error) {
        if (!(error instanceof Interruption) || this.#isClosed) throw error;
        deadline ??= performance.now() + this.#options.reconnectMs;
        if (performance.now() >= deadline) throw error;
        await sleep(Math.min(10 * 2 ** tries, 400) * (0.5 + Math.random()));
      }
    }
  }

  /** Runs a statement that is safe to repeat until it is answered. */
  query<Rows>(statement: Statement<Rows>): Promise<Rows> {
    return this.persist(() => this.run(statement));
  }

  /**
   * Runs `work` under the lock that `lock` takes, while other statements wait. Each of `tries`
   * doubles the time that `work` may spend between statements, so that even the largest ends.
   */
  async transaction<Value>(
    lock: Statement,
    work: (line: Line) => Promise<Value>,
    tries = 0,
  ): Promise<Value> {
    const client = this.#sql;
    const reserved = await this.#send(client, () => client.reserve());
    const run: Line["run"] = (statement, extraMs) => this.#send(reserved, statement, extraMs);
    let ending: Promise<unknown> | undefined;
    const end = (): Promise<unknown> => (ending ??= run((sql) => sql`commit`));
    const runLast: Line["run"] = async (statement, extraMs) =>
      (await Promise.all([run(statement, extraMs), end()]))[0];
    const opening = `begin; set local lock_timeout = '15s';
      set local idle_in_transaction_session_timeout = ${stalledTransactionMs << Math.min(tries, 4)}`;
    this.#transactions++;
    try {
      await Promise.all([run((sql) => sql.unsafe(opening)), run(lock)]);
      const value = await work({ run, runLast });
      await end();
      return value;
    } catch (error) {
      // A connection too broken to roll back is closed on release, which does the same.
      await run((sql) => sql`rollback`).catch(() => {});
      throw error;
    } finally {
      this.#transactions--;
      reserved.release();
    }
  }

  /** Gives the statements under way a moment to finish. */
  async close(): Promise<void> {
    this.#isClosed = true;
    clearTimeout(this.#watchdog);
    await this.#sql.end({ timeout: this.#unanswered > 0 ? 1 : 0.1 });
  }

  async #send<Rows>(sql: ISql, statement: Statement<Rows>, extraMs = 0): Promise<Rows> {
    if (this.#isClosed) throw new TaskError("closed", "This store is closed.");
    if (this.#unanswered++ === 0) this.#lastHeard = performance.now();
    this.#extraMs += extraMs;
    this.#watchdog ??= setTimeout(() => this.#checkSilence(), this.#options.silenceMs).unref();
    try {
      return await statement(sql);
    } catch (error) {
      throw asTaskError(error, this.address);
    } finally {
      this.#unanswered--;
      this.#extraMs -= extraMs;
      this.#lastHeard = performance.now();
    }
  }

  /** A network that drops packets closes nothing, so only silence tells of it. */
  #checkSilence(): void {
    this.#watchdog = undefined;
    if (this.#unanswered === 0) return;
    const leftMs = this.#lastHeard + this.#options.silenceMs + this.#extraMs - performance.now();
    if (leftMs > 0) {
      this.#watchdog = setTimeout(() => this.#checkSilence(), leftMs).unref();
      return;
    }
    void this.#sql.end({ timeout: 0 });
    this.#sql = this.#createClient();
  }

  #createClient(): Sql {
    const onclose = (): void => {
      this.losses++;
      if (!this.#isClosed) this.onLoss?.();
    };
    return createClient(this.#options.url, { ...this.#options.client, onclose });
  }
}
