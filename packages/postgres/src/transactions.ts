import { TaskError } from "@tasks/core";
import type { ChangeOptions, Decision, StoreReader } from "@tasks/core/store";
import pLimit from "p-limit";
import { prepareListCommit } from "./commit/list-commit.js";
import type { PreparedCommit } from "./commit/prepared-commit.js";
import { findSingleTask, prepareTaskCommit } from "./commit/task-commit.js";
import type { Database, Queryable, Statement } from "./connection/database.js";
import { TransientError, WriteConflict } from "./connection/errors.js";
import { Reader, type ReaderDeps } from "./reader.js";

export type Decide<Value> = (reader: StoreReader) => Promise<Decision<Value>>;

type Scope = "read" | "task" | "list";

/** After this many conflicts an operation locks the list, so that it cannot conflict again. */
const maxConflicts: Record<Scope, number> = { read: 2, task: 6, list: 3 };

/**
 * Optimistic concurrency: an operation reads without locks, and commits only if what it read is
 * unchanged. A process that stalls therefore holds no lock, unless it has had conflicts.
 */
export class Transactions {
  readonly #database: Database;
  readonly #deps: ReaderDeps;
  readonly #onCommit: () => void;
  readonly #running = new Set<Promise<unknown>>();
  /** This store's list changes run one at a time, because they would conflict with each other. */
  readonly #listQueue = pLimit(1);
  #disconnectsAtLastContact?: number;

  constructor(database: Database, deps: ReaderDeps, onCommit: () => void) {
    this.#database = database;
    this.#deps = deps;
    this.#onCommit = onCommit;
  }

  read<Value>(query: (reader: StoreReader) => Promise<Value>): Promise<Value> {
    return this.#run("read", (connection) => new Reader(this.#deps, connection).run(query));
  }

  change<Value>(decide: Decide<Value>, { exclusive, onWait }: ChangeOptions): Promise<Value> {
    const result = exclusive
      ? this.#listQueue(() => this.#change(decide, "list", onWait))
      : this.#change(decide, "task", onWait);
    this.#running.add(result);
    return result.finally(() => this.#running.delete(result));
  }

  /** Resolves when the changes that are now running have ended. */
  async finish(): Promise<void> {
    await Promise.allSettled(this.#running);
  }

  async #change<Value>(
    decide: Decide<Value>,
    scope: Scope,
    onWait: ChangeOptions["onWait"],
  ): Promise<Value> {
    let prepared: { commit?: PreparedCommit; value: Value } | undefined;
    // The commit was sent and no reply came. It is then sent again, and not decided again.
    let isInDoubt = false;

    const attempt = async (connection: Queryable): Promise<Value> => {
      if (!prepared || !isInDoubt) prepared = await this.#prepare(decide, scope, connection);
      const { commit, value } = prepared;
      if (!commit) return value;
      let isCommitted: boolean;
      try {
        isCommitted =
          (await commit.send(connection)) || (isInDoubt && (await commit.wasCommitted(connection)));
      } catch (error) {
        isInDoubt ||= error instanceof TransientError;
        throw error;
      }
      isInDoubt = false;
      if (!isCommitted) throw new WriteConflict();
      return value;
    };

    try {
      const value = await this.#run(scope, attempt, onWait);
      if (prepared?.commit) this.#onCommit();
      return value;
    } catch (error) {
      if (!isInDoubt) throw error;
      const doubt = "The change was sent and may have been made: check before you repeat it.";
      throw new TaskError("storage_failed", `${(error as Error).message} ${doubt}`);
    }
  }

  async #prepare<Value>(
    decide: Decide<Value>,
    scope: Scope,
    connection: Queryable,
  ): Promise<{ commit?: PreparedCommit; value: Value }> {
    const reservesCandidate = scope === "task" && connection === this.#database;
    const reader = new Reader(this.#deps, connection, reservesCandidate);
    const { commit, value } = await reader.run(decide);
    if (!commit) return { value };
    const context = { ...this.#deps, commit, reader };
    const task = scope === "task" ? findSingleTask(commit) : undefined;
    return {
      commit: task
        ? prepareTaskCommit(context, task)
        : await prepareListCommit(context, connection),
      value,
    };
  }

  #run<Value>(
    scope: Scope,
    attempt: (connection: Queryable) => Promise<Value>,
    onWait?: ChangeOptions["onWait"],
  ): Promise<Value> {
    const database = this.#database;
    let conflicts = 0;
    return database.withRetry(async (outages) => {
      for (; ; conflicts++) {
        if (this.#disconnectsAtLastContact !== database.disconnects) await this.#recordUptime();
        const lock = chooseLock(this.#deps.list, scope, conflicts);
        try {
          return await (lock ? database.transaction(lock, attempt, outages) : attempt(database));
        } catch (error) {
          if (error instanceof WriteConflict) continue;
          const isLockTimeout = error instanceof TaskError && error.code === "lock_timeout";
          if (!isLockTimeout || !(await this.#isLockHolderWorking())) throw error;
          onWait?.(
            "Another process is committing a large change to the list. Waiting for it to finish.",
          );
        }
      }
    });
  }

  /** Whether the connection that has the list's lock is executing a statement, and not stalled. */
  async #isLockHolderWorking(): Promise<boolean> {
    const { list } = this.#deps;
    const holders = await this.#database.run(
      (sql) => sql`
        select from pg_locks join pg_stat_activity using (pid)
        where locktype = 'advisory' and granted and mode = 'ExclusiveLock'
          and (classid::bigint << 32 | objid::bigint) in (tasks.lock_of(${list}), tasks.turn_of(${list}))
          and datname = current_database() and state = 'active'
          and wait_event_type is distinct from 'Lock'`,
    );
    return holders.length > 0;
  }

  /** After a server restart, heartbeat timeouts count from the first contact by any client. */
  async #recordUptime(): Promise<void> {
    const { disconnects } = this.#database;
    await this.#database.run((sql) => sql`select tasks.note_uptime()`);
    this.#disconnectsAtLastContact = disconnects;
  }
}

/** `turn_of` blocks only list commits. `lock_of` blocks task commits as well. */
function chooseLock(list: string, scope: Scope, conflicts: number): Statement | undefined {
  if (conflicts < maxConflicts[scope]) {
    // A list change mostly conflicts with other list changes, so it need not block claims yet.
    if (scope !== "list" || conflicts === 0) return undefined;
    return (sql) => sql`select pg_advisory_xact_lock(tasks.turn_of(${list}))`;
  }
  if (scope === "read") {
    return (sql) => sql`select pg_advisory_xact_lock_shared(tasks.lock_of(${list}))`;
  }
  return (sql) => sql`
    select pg_advisory_xact_lock(tasks.turn_of(${list})), pg_advisory_xact_lock(tasks.lock_of(${list}))`;
}
