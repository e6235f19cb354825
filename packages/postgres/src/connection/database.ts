import { TaskError, withRetry } from "@tasks/core";
import type { ISql, Sql } from "postgres";
import { monotonicMs } from "../time.js";
import { type ClientOptions, createClient, formatAddress } from "./client.js";
import { TransientError, toTaskError } from "./errors.js";

export type Statement<Rows = unknown> = (sql: ISql) => PromiseLike<Rows>;

/** Somewhere to send a statement: the database itself, or a transaction. */
export interface Queryable {
  /** Tries once. `extraMs` is how much longer than usual a large statement may take. */
  run: <Rows>(statement: Statement<Rows>, extraMs?: number) => Promise<Rows>;
  /** Like `run`, and then commits the transaction, if there is one. */
  runLast: Queryable["run"];
}

export interface DatabaseOptions {
  url: string;
  /** How long to keep retrying while the server is unreachable. */
  reconnectMs: number;
  /** A connection that sends no reply for this long is treated as lost. */
  replyTimeoutMs: number;
  client?: ClientOptions;
}

/** Reading a whole list can take this much longer than a small statement. */
export const wholeListExtraMs = 60_000;

/** The server ends a transaction whose client is silent for this long, and so frees its locks. */
const stalledTransactionMs = 5000;

/** One connection, reopened when it is lost. Statements run one at a time, in order. */
export class Database implements Queryable {
  readonly address: string;
  /** How many times the connection has been lost. */
  disconnects = 0;
  onDisconnect?: () => void;

  readonly #options: DatabaseOptions;
  #sql: Sql;
  #isClosed = false;
  #pendingStatements = 0;
  #transactions = 0;
  #extraMs = 0;
  #lastReplyAt = 0;
  #watchdog?: NodeJS.Timeout;

  constructor(options: DatabaseOptions) {
    this.#options = options;
    this.#sql = this.#createClient();
    this.address = formatAddress(this.#sql);
  }

  /** For another connection to the same database, with the same choice of TLS. */
  get url(): string {
    return this.#options.url;
  }

  get isIdle(): boolean {
    return this.#pendingStatements + this.#transactions === 0;
  }

  readonly run: Queryable["run"] = (statement, extraMs) =>
    this.#send(this.#sql, statement, extraMs);
  readonly runLast: Queryable["run"] = this.run;

  /** Repeats `attempt` while the server is unreachable, for a limited time. */
  withRetry<Value>(attempt: (outages: number) => Promise<Value>): Promise<Value> {
    return withRetry(attempt, {
      isTransient: (error) => error instanceof TransientError && !this.#isClosed,
      timeoutMs: this.#options.reconnectMs,
    });
  }

  /** Runs an idempotent statement, with retries. */
  query<Rows>(statement: Statement<Rows>, extraMs?: number): Promise<Rows> {
    return this.withRetry(() => this.run(statement, extraMs));
  }

  /**
   * Runs `work` under the lock that `lock` takes, while other statements wait. Each retry doubles
   * the time that `work` may spend between statements, so that even the largest change finishes.
   */
  async transaction<Value>(
    lock: Statement,
    work: (connection: Queryable) => Promise<Value>,
    retries = 0,
  ): Promise<Value> {
    const client = this.#sql;
    const reserved = await this.#send(client, () => client.reserve());
    const run: Queryable["run"] = (statement, extraMs) => this.#send(reserved, statement, extraMs);
    let ending: Promise<unknown> | undefined;
    const end = (): Promise<unknown> => (ending ??= run((sql) => sql`commit`));
    const runLast: Queryable["run"] = async (statement, extraMs) =>
      (await Promise.all([run(statement, extraMs), end()]))[0];
    const opening = `begin; set local lock_timeout = '15s';
      set local idle_in_transaction_session_timeout = ${stalledTransactionMs << Math.min(retries, 4)}`;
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
    await this.#sql.end({ timeout: this.#pendingStatements > 0 ? 1 : 0.1 });
  }

  async #send<Rows>(sql: ISql, statement: Statement<Rows>, extraMs = 0): Promise<Rows> {
    if (this.#isClosed) throw new TaskError("closed", "This store is closed.");
    if (this.#pendingStatements++ === 0) this.#lastReplyAt = monotonicMs();
    this.#extraMs += extraMs;
    this.#watchdog ??= setTimeout(
      () => this.#checkReplyTimeout(),
      this.#options.replyTimeoutMs,
    ).unref();
    try {
      return await statement(sql);
    } catch (error) {
      throw toTaskError(error, this.address);
    } finally {
      this.#pendingStatements--;
      this.#extraMs -= extraMs;
      this.#lastReplyAt = monotonicMs();
    }
  }

  /** A network that drops packets does not close the socket, so only a timeout detects it. */
  #checkReplyTimeout(): void {
    this.#watchdog = undefined;
    if (this.#pendingStatements === 0) return;
    const leftMs = this.#lastReplyAt + this.#options.replyTimeoutMs + this.#extraMs - monotonicMs();
    if (leftMs > 0) {
      this.#watchdog = setTimeout(() => this.#checkReplyTimeout(), leftMs).unref();
      return;
    }
    void this.#sql.end({ timeout: 0 });
    this.#sql = this.#createClient();
  }

  #createClient(): Sql {
    const onclose = (): void => {
      this.disconnects++;
      if (!this.#isClosed) this.onDisconnect?.();
    };
    return createClient(this.#options.url, { ...this.#options.client, onclose });
  }
}
