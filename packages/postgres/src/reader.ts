import { compareIds, type TaskId } from "@tasks/core";
import type { CandidateQuery, Entry, StoreReader, TaskIndex } from "@tasks/core/store";
import { splitBySize } from "./batches.js";
import { type Queryable, wholeListExtraMs } from "./connection/database.js";
import { TransientError, WriteConflict } from "./connection/errors.js";
import type { Heartbeat } from "./heartbeat.js";
import type { IndexCache } from "./index-cache.js";
import { type LocalHolders, seemsDeadHere } from "./local-holders.js";
import { type ListState, parseResult, type QueryResult } from "./query-result.js";
import { escapeText, noVersion, parseRow, type TaskRow, toLabelKey } from "./task-rows.js";
import { monotonicMs } from "./time.js";

/** What the readers of one store share. */
export interface ReaderDeps {
  list: string;
  indexCache: IndexCache;
  heartbeat: Heartbeat;
  localHolders: LocalHolders;
}

/** One run of an operation. It takes no lock, and remembers the version of all that it saw. */
export class Reader implements StoreReader {
  now: number = Number.NaN;
  /** The state of the list in the first result. */
  state?: ListState;
  /** Undefined marks a task that does not exist. */
  readonly rows: Map<TaskId, TaskRow | undefined> = new Map();

  readonly #deps: ReaderDeps;
  readonly #connection: Queryable;
  readonly #reservesCandidate: boolean;
  readonly #gone = new Map<string, boolean>();
  readonly #boundNames = new Map<string, string | undefined>();
  /** Holders that were assumed to be alive, although their process seems to have exited. */
  readonly #suspects: string[] = [];
  #hasSeenTwoRevisions = false;
  #index?: TaskIndex;

  /** With `reservesCandidate`, other claimers skip this reader's candidate for a second. */
  constructor(deps: ReaderDeps, connection: Queryable, reservesCandidate = false) {
    this.#deps = deps;
    this.#connection = connection;
    this.#reservesCandidate = reservesCandidate;
  }

  /** Runs an operation. Throws `WriteConflict` if its result or error rests on inconsistent reads. */
  async run<Value>(operation: (reader: StoreReader) => Promise<Value>): Promise<Value> {
    const [outcome] = await Promise.allSettled([operation(this)]);
    if (outcome.status === "rejected" && outcome.reason instanceof TransientError)
      throw outcome.reason;
    if (!(await this.#isConsistent())) throw new WriteConflict();
    if (outcome.status === "rejected") throw outcome.reason;
    return outcome.value;
  }

  async #isConsistent(): Promise<boolean> {
    const { indexCache, localHolders } = this.#deps;
    // Only a list commit writes several tasks, so reads within one revision see no partial change.
    if (this.#hasSeenTwoRevisions) return false;
    if (this.#index && indexCache.revision !== this.state?.revision) return false;
    if (this.#suspects.length === 0) return true;
    await localHolders.check(this.#connection);
    return !this.#suspects.some((holder) => localHolders.dead.includes(holder));
  }

  async get(ids: readonly TaskId[]): Promise<Entry[]> {
    const { list } = this.#deps;
    const [first] = ids;
    if (!this.state && first !== undefined && ids.length === 1) {
      const rows = await this.#connection.run(
        (sql) => sql`select * from tasks.get_around(${list}, ${first})`,
      );
      this.#remember(parseResult(rows), ids);
    }
    const wanted = ids.filter((id) => !this.rows.has(id));
    if (wanted.length > 0 || !this.state) {
      const rows = await this.#connection.run(
        (sql) => sql`select * from tasks.get(${list}, ${wanted}::bigint[])`,
        wanted.length,
      );
      this.#remember(parseResult(rows), wanted);
    }
    return ids.flatMap((id) => this.getEntry(id) ?? []);
  }

  async index(): Promise<TaskIndex> {
    const { indexCache } = this.#deps;
    if (!this.#index)
      this.#remember({ state: await indexCache.refresh(this.#connection), rows: [] });
    this.#index ??= indexCache.index;
    return this.#index;
  }

  async archived(): Promise<Entry[]> {
    const { list } = this.#deps;
    const result = parseResult(
      await this.#connection.run(
        (sql) => sql`
          select * from tasks.state_of(${list}) union all
          select id, version, body from tasks.tasks where list = ${list} and archived`,
        wholeListExtraMs,
      ),
    );
    this.#remember(result);
    return result.rows.flatMap(({ id }) => this.getEntry(id) ?? []);
  }

  async scan(visit: (entry: Entry) => void): Promise<void> {
    const { list } = this.#deps;
    // The revision from before the ids are listed, so that a later list commit is a conflict.
    await this.extent();
    const all = await this.#connection.run(
      (sql) => sql`
        select id, octet_length(body) as size from tasks.tasks where list = ${list} order by id`,
      wholeListExtraMs,
    );
    for (const [start, end] of splitBySize(all.map(({ size }) => size))) {
      const ids = all.slice(start, end).map(({ id }) => String(id));
      const { state, rows } = parseResult(
        await this.#connection.run(
          (sql) => sql`select * from tasks.get(${list}, ${ids}::bigint[])`,
          wholeListExtraMs,
        ),
      );
      this.#remember({ state, rows: [] });
      if (this.#hasSeenTwoRevisions) return;
      for (const row of rows.sort((a, b) => compareIds(a.id, b.id))) visit(parseRow(row));
    }
  }

  async candidate(query: CandidateQuery): Promise<TaskId | undefined> {
    const { localHolders } = this.#deps;
    if (localHolders.isStale) {
      await localHolders.check(this.#connection);
      return this.#findCandidate(query);
    }
    const id = await this.#findCandidate(query);
    return (
      id ?? ((await localHolders.check(this.#connection)) ? this.#findCandidate(query) : undefined)
    );
  }

  async ownedBy(agent: string): Promise<TaskId[]> {
    const { list } = this.#deps;
    const result = parseResult(
      await this.#connection.run(
        (sql) => sql`
          select * from tasks.state_of(${list}) union all
          select id, version, body from tasks.tasks
          where list = ${list} and owner = ${escapeText(agent)} and owner <> ''`,
      ),
    );
    this.#remember(result);
    return result.rows.map(({ id }) => id).sort(compareIds);
  }

  async extent(): Promise<{ highestId: number; size: number }> {
    const { list } = this.#deps;
    const rows = await this.#connection.run(
      (sql) => sql`
        select state.*, highest_id, size
        from tasks.state_of(${list}) state left join tasks.lists on name = ${list}`,
    );
    this.#remember(parseResult(rows));
    return { highestId: Number(rows[0]?.highest_id ?? 0), size: rows[0]?.size ?? 0 };
  }

  async holderOf(agent: string): Promise<string | undefined> {
    const known = this.#boundNames;
    if (known.has(agent)) return known.get(agent);
    const { list } = this.#deps;
    const rows = await this.#connection.run(
      (sql) => sql`
        select state.*, b.holder, h.name is null as is_forgotten
        from tasks.state_of(${list}) state
        left join tasks.bound_names b on b.list = ${list} and b.agent = ${escapeText(agent)}
        left join tasks.holders h on h.list = b.list and h.name = b.holder`,
    );
    this.#remember(parseResult(rows));
    const holder: string | undefined = rows[0]?.holder ?? undefined;
    if (holder !== undefined && rows[0]?.is_forgotten) this.#gone.set(holder, true);
    known.set(agent, holder);
    return holder;
  }

  isGone(holder: string): boolean {
    if (holder === this.#deps.heartbeat.holder) return false;
    let isGone = this.#gone.get(holder);
    if (isGone === undefined) {
      isGone = this.#deps.localHolders.dead.includes(holder);
      if (!isGone && seemsDeadHere(holder)) this.#suspects.push(holder);
      this.#gone.set(holder, isGone);
    }
    return isGone;
  }

  getEntry(id: TaskId): Entry | undefined {
    const row = this.rows.get(id);
    if (row) row.entry ??= parseRow(row);
    return row?.entry;
  }

  getVersion(id: TaskId): string {
    return this.rows.get(id)?.version ?? noVersion;
  }

  async #findCandidate({ agent, label, except }: CandidateQuery): Promise<TaskId | undefined> {
    const { list, localHolders } = this.#deps;
    const result = parseResult(
      await this.#connection.run(
        (sql) => sql`
          select * from tasks.next_for(
            ${list}, ${escapeText(agent)}, ${label === undefined ? null : toLabelKey(label)},
            ${[...except]}::bigint[], ${localHolders.dead}::text[],
            ${this.#reservesCandidate}
          )`,
      ),
    );
    this.#remember(result);
    return result.rows[0]?.id;
  }

  /** Keeps the first version read of each task, because that is the one the operation used. */
  #remember({ state, rows }: QueryResult, asked: readonly TaskId[] = []): void {
    if (!this.state) this.now = Math.round(state.clockOffset + monotonicMs());
    this.state ??= state;
    this.#hasSeenTwoRevisions ||= state.revision !== this.state.revision;
    for (const holder of state.goneHolders) this.#gone.set(holder, true);
    for (const row of rows) if (!this.rows.has(row.id)) this.rows.set(row.id, row);
    for (const id of asked) if (!this.rows.has(id)) this.rows.set(id, undefined);
  }
}
