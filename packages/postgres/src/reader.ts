import { compareIds, type TaskId } from "@tasks/core";
import type { CandidateQuery, Entry, StoreReader, TaskIndex } from "@tasks/core/store";
import { type Answer, answerOf, type ListState } from "./answer.js";
import type { Line } from "./database.js";
import type { Holder } from "./holder.js";
import { type LocalHolders, seemsDeadHere } from "./local-holders.js";
import { type Mirror, wholeListMs } from "./mirror.js";
import { entryOf, keyOf, labelKeyOf, noVersion, type TaskRow } from "./task-rows.js";

/** What the readers of one store share. */
export interface Shared {
  list: string;
  mirror: Mirror;
  holder: Holder;
  localHolders: LocalHolders;
}

export interface ReaderOptions {
  /** The candidate is kept from other claimers for a moment. */
  makesOffers?: boolean;
  /** What the database has just said, to start from. */
  answer?: Answer;
  /** Gives rows from an earlier operation, to start from in the hope that none has changed. */
  recall?: (id: TaskId) => Answer | undefined;
}

/** One run of an operation. It takes no lock, and remembers the version of all that it saw. */
export class Reader implements StoreReader {
  now: number = Number.NaN;
  /** The list as first seen. */
  state?: ListState;
  /** Undefined marks a task that does not exist. */
  readonly rows: Map<TaskId, TaskRow | undefined> = new Map();
  /** The rows that came from memory and not from the database. */
  recalled: TaskRow[] = [];

  readonly #shared: Shared;
  readonly #line: Line;
  readonly #options: ReaderOptions;
  readonly #gone = new Map<string, boolean>();
  readonly #boundNames = new Map<string, string | undefined>();
  /** Holders that were taken to be alive, and may not be. */
  readonly #suspects: string[] = [];
  #hasSeenTwoRevisions = false;
  #index?: TaskIndex;

  constructor(shared: Shared, line: Line, options: ReaderOptions = {}) {
    this.#shared = shared;
    this.#line = line;
    this.#options = options;
    if (options.answer) this.#take(options.answer);
  }

  /** Whether what was read can be relied on. If not, the operation runs again. */
  async stands(): Promise<boolean> {
    const { mirror, localHolders } = this.#shared;
    // Only an exclusive commit writes several tasks, so within one revision none is seen half made.
    if (this.#hasSeenTwoRevisions) return false;
    if (this.#index && mirror.revision !== this.state?.revision) return false;
    if (this.#suspects.length === 0) return true;
    await localHolders.check(this.#line);
    return !this.#suspects.some((holder) => localHolders.dead.includes(holder));
  }

  async get(ids: readonly TaskId[]): Promise<Entry[]> {
    const { list } = this.#shared;
    const [first] = ids;
    if (!this.state && first !== undefined && ids.length === 1) {
      const recollection = this.#options.recall?.(first);
      this.recalled = recollection?.rows ?? [];
      this.#take(
        recollection ??
          answerOf(
            await this.#line.run((sql) => sql`select * from tasks.get_around(${list}, ${first})`),
          ),
        ids,
      );
    }
    const wanted = ids.filter((id) => !this.rows.has(id));
    if (wanted.length > 0 || !this.state) {
      const rows = await this.#line.run(
        (sql) => sql`select * from tasks.get(${list}, ${wanted}::bigint[])`,
        wanted.length,
      );
      this.#take(answerOf(rows), wanted);
    }
    return ids.flatMap((id) => this.entryOf(id) ?? []);
  }

  async index(): Promise<TaskIndex> {
    const { mirror } = this.#shared;
    if (!this.#index) this.#take({ state: await mirror.catchUp(this.#line), rows: [] });
    this.#index ??= mirror.index;
    return this.#index;
  }

  async archived(): Promise<Entry[]> {
    const { list } = this.#shared;
    const answer = answerOf(
      await this.#line.run(
        (sql) => sql`
          select * from tasks.state_of(${list}) union all
          select id, version, body from tasks.tasks where list = ${list} and archived`,
        wholeListMs,
      ),
    );
    this.#take(answer);
    return answer.rows.flatMap(({ id }) => this.entryOf(id) ?? []);
  }

  async candidate(query: CandidateQuery): Promise<TaskId | undefined> {
    const { localHolders } = this.#shared;
    if (localHolders.isStale) {
      await localHolders.check(this.#line);
      return this.#pick(query);
    }
    const id = await this.#pick(query);
    return id ?? ((await localHolders.check(this.#line)) ? this.#pick(query) : undefined);
  }

  async ownedBy(agent: string): Promise<TaskId[]> {
    const { list } = this.#shared;
    const answer = answerOf(
      await this.#line.run(
        (sql) => sql`
          select * from tasks.state_of(${list}) union all
          select id, version, body from tasks.tasks
          where list = ${list} and owner = ${keyOf(agent)} and owner <> ''`,
      ),
    );
    this.#take(answer);
    return answer.rows.map(({ id }) => id).sort(compareIds);
  }

  async extent(): Promise<{ highestId: number; size: number }> {
    const { list } = this.#shared;
    const rows = await this.#line.run(
      (sql) => sql`
        select state.*, highest_id, size
        from tasks.state_of(${list}) state left join tasks.lists on name = ${list}`,
    );
    this.#take(answerOf(rows));
    return { highestId: Number(rows[0]?.highest_id ?? 0), size: rows[0]?.size ?? 0 };
  }

  async holderOf(agent: string): Promise<string | undefined> {
    const known = this.#boundNames;
    if (known.has(agent)) return known.get(agent);
    const { list } = this.#shared;
    const rows = await this.#line.run(
      (sql) => sql`
        select state.*, b.holder, h.name is null as is_forgotten
        from tasks.state_of(${list}) state
        left join tasks.bound_names b on b.list = ${list} and b.agent = ${keyOf(agent)}
        left join tasks.holders h on h.list = b.list and h.name = b.holder`,
    );
    this.#take(answerOf(rows));
    const holder: string | undefined = rows[0]?.holder ?? undefined;
    if (holder !== undefined && rows[0]?.is_forgotten) this.#gone.set(holder, true);
    known.set(agent, holder);
    return holder;
  }

  isGone(holder: string): boolean {
    if (holder === this.#shared.holder.name) return false;
    let isGone = this.#gone.get(holder);
    if (isGone === undefined) {
      isGone = this.#shared.localHolders.dead.includes(holder);
      if (!isGone && seemsDeadHere(holder)) this.#suspects.push(holder);
      this.#gone.set(holder, isGone);
    }
    return isGone;
  }

  entryOf(id: TaskId): Entry | undefined {
    const row = this.rows.get(id);
    if (row) row.entry ??= entryOf(row);
    return row?.entry;
  }

  versionOf(id: TaskId): string {
    return this.rows.get(id)?.version ?? noVersion;
  }

  async #pick({ agent, label, except }: CandidateQuery): Promise<TaskId | undefined> {
    const { list, localHolders } = this.#shared;
    const answer = answerOf(
      await this.#line.run(
        (sql) => sql`
          select * from tasks.next_for(
            ${list}, ${keyOf(agent)}, ${label === undefined ? null : labelKeyOf(label)},
            ${[...except]}::bigint[], ${localHolders.dead}::text[],
            ${this.#options.makesOffers ?? false}
          )`,
      ),
    );
    this.#take(answer);
    return answer.rows[0]?.id;
  }

  /** The first sight of a task stands, so that its version is the one that was decided on. */
  #take({ state, rows }: Answer, asked: readonly TaskId[] = []): void {
    if (!this.state) this.now = Math.round(state.clockOffset + performance.now());
    this.state ??= state;
    this.#hasSeenTwoRevisions ||= state.revision !== this.state.revision;
    for (const holder of state.goneHolders) this.#gone.set(holder, true);
    for (const row of rows) if (!this.rows.has(row.id)) this.rows.set(row.id, row);
    for (const id of asked) if (!this.rows.has(id)) this.rows.set(id, undefined);
  }
}
