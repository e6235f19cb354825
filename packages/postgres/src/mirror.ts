import type { TaskId } from "@tasks/core";
import { type Entry, TaskIndex } from "@tasks/core/store";
import { answerOf, type ListState } from "./answer.js";
import type { Database, Line } from "./database.js";
import { entryOf, type TaskRow } from "./task-rows.js";

/** How far the index has read. It holds only while the server and the connection are the same. */
interface Cursor {
  snapshot: string;
  serverStart: string;
  losses: number;
}

/** Reading a whole list can take this much longer than a small statement. */
export const wholeListMs = 60_000;

/** The working list in memory, brought up to date at the cost of what changed. */
export class Mirror {
  index: TaskIndex = new TaskIndex();
  /** The revision of the list that the index shows. */
  revision?: string;

  readonly #database: Database;
  readonly #list: string;
  readonly #unknown = new Set<TaskId>();
  #cursor?: Cursor;
  #queue: Promise<unknown> = Promise.resolve();

  constructor(database: Database, list: string) {
    this.#database = database;
    this.#list = list;
  }

  /** Callers take turns, so that the list is loaded once. Answers come in order either way. */
  catchUp(line: Line): Promise<ListState> {
    // A transaction has the connection, which those in the queue are waiting for.
    if (line !== this.#database) return this.#catchUp(line);
    const outcome = this.#queue.then(() => this.#catchUp(line));
    this.#queue = outcome.catch(() => {});
    return outcome;
  }

  async #catchUp(line: Line): Promise<ListState> {
    const list = this.#list;
    const { losses } = this.#database;
    // After a crash the server may give out transaction ids a second time.
    const earlier = this.#cursor?.losses === losses ? this.#cursor : undefined;
    const all = await line.run(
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
      earlier ? 0 : wholeListMs,
    );
    const { snapshot, serverStart } = all.find(({ id }) => id === null) as Omit<Cursor, "losses">;
    if (earlier && (earlier.serverStart !== serverStart || losses !== this.#database.losses)) {
      this.#cursor = undefined;
      return this.#catchUp(line);
    }
    if (!earlier) this.index = new TaskIndex();
    const { state, rows } = answerOf(all);
    this.#cursor = { snapshot, serverStart, losses };
    this.#apply(state, [], rows);

    while (this.#unknown.size > 0) {
      const ids = [...this.#unknown];
      const found = answerOf(
        await line.run((sql) => sql`select * from tasks.get(${list}, ${ids}::bigint[])`),
      );
      this.#apply(found.state, ids, found.rows);
    }
    return state;
  }

  #apply({ revision }: ListState, asked: TaskId[], rows: TaskRow[]): void {
    const changes = new Map<TaskId, Entry | undefined>(asked.map((id) => [id, undefined]));
    for (const row of rows) changes.set(row.id, row.body === null ? undefined : entryOf(row));
    this.index.update(changes);
    this.revision = revision;
    for (const id of changes.keys()) this.#unknown.delete(id);
    for (const id of this.index.takeUnknownIds()) this.#unknown.add(id);
  }
}
