import type { TaskId } from "@tasks/core";
import { type Entry, TaskIndex } from "@tasks/core/store";
import pLimit from "p-limit";
import { type Database, type Queryable, wholeListExtraMs } from "./connection/database.js";
import { type ListState, parseResult } from "./query-result.js";
import { parseRow, type TaskRow } from "./task-rows.js";

/** How far the index has read. It is valid only while the server and the connection are the same. */
interface Cursor {
  snapshot: string;
  serverStart: string;
  disconnects: number;
}

/** The working list in memory, refreshed by reading only the tasks that changed. */
export class IndexCache {
  index: TaskIndex = new TaskIndex();
  /** The revision of the list that the index shows. */
  revision?: string;

  readonly #database: Database;
  readonly #list: string;
  readonly #unknown = new Set<TaskId>();
  #cursor?: Cursor;
  readonly #queue = pLimit(1);

  constructor(database: Database, list: string) {
    this.#database = database;
    this.#list = list;
  }

  /** Callers are queued, so that the list is loaded only once. */
  refresh(connection: Queryable): Promise<ListState> {
    // A transaction must skip the queue: it holds the connection that queued callers wait for.
    if (connection !== this.#database) return this.#refresh(connection);
    return this.#queue(() => this.#refresh(connection));
  }

  async #refresh(connection: Queryable): Promise<ListState> {
    const list = this.#list;
    const { disconnects } = this.#database;
    // After a crash the server may give out transaction ids a second time.
    const earlier = this.#cursor?.disconnects === disconnects ? this.#cursor : undefined;
    const all = await connection.run(
      (sql) => sql`
        select *,
          case when id is null then pg_current_snapshot()::text end as snapshot,
          case when id is null then pg_postmaster_start_time()::text end as "serverStart"
        from (${
          earlier
            ? sql`select * from tasks.changed_since(${list}, ${earlier.snapshot}::text::pg_snapshot)`
            : sql`select * from tasks.state_of(${list}) union all
                select id, version, body from tasks.tasks where list = ${list} and not archived`
        }) answer`,
      earlier ? 0 : wholeListExtraMs,
    );
    const { snapshot, serverStart } = all.find(({ id }) => id === null) as Omit<
      Cursor,
      "disconnects"
    >;
    if (
      earlier &&
      (earlier.serverStart !== serverStart || disconnects !== this.#database.disconnects)
    ) {
      this.#cursor = undefined;
      return this.#refresh(connection);
    }
    if (!earlier) this.index = new TaskIndex();
    const { state, rows } = parseResult(all);
    this.#cursor = { snapshot, serverStart, disconnects };
    this.#apply(state, [], rows);

    while (this.#unknown.size > 0) {
      const ids = [...this.#unknown];
      const found = parseResult(
        await connection.run((sql) => sql`select * from tasks.get(${list}, ${ids}::bigint[])`),
      );
      this.#apply(found.state, ids, found.rows);
    }
    return state;
  }

  #apply({ revision }: ListState, asked: TaskId[], rows: TaskRow[]): void {
    const changes = new Map<TaskId, Entry | undefined>(asked.map((id) => [id, undefined]));
    for (const row of rows) changes.set(row.id, row.body === null ? undefined : parseRow(row));
    this.index.update(changes);
    this.revision = revision;
    for (const id of changes.keys()) this.#unknown.delete(id);
    for (const id of this.index.takeUnknownIds()) this.#unknown.add(id);
  }
}
