import { setTimeout as sleep } from "node:timers/promises";
import { TaskError, type TaskId } from "@tasks/core";
import type { Decision, HistoryPage, Message, StoreReader, TaskStore } from "@tasks/core/store";
import { Announcer } from "./announcer.js";
import { ChangeFeed } from "./change-feed.js";
import { loneTaskOf, type PreparedCommit, prepareListCommit, prepareTaskCommit } from "./commit.js";
import { Database, type Line, type Statement } from "./database.js";
import { Interruption } from "./errors.js";
import { readHistory } from "./history.js";
import { Holder } from "./holder.js";
import { LocalHolders } from "./local-holders.js";
import { sendMessages, takeMessages } from "./mailbox.js";
import { Mirror } from "./mirror.js";
import { OwnClaims } from "./own-claims.js";
import { Reader, type Shared } from "./reader.js";
import { keyOf } from "./task-rows.js";

type Decide<Value> = (reader: StoreReader) => Promise<Decision<Value>>;

/** A commit that has been sent, and what its change returns if it is made. */
interface Sent<Value> {
  commit: PreparedCommit;
  value: Value;
}

/** How often an operation may lose a race before it locks the list, and so cannot lose. */
const unlockedRuns = { read: 2, task: 6, list: 1 };

/**
 * Operations read without locks, and commit if what they read still stands. So a process that
 * stalls or is cut off holds nothing, except in the short time after it has lost several races.
 */
export class PostgresStore implements TaskStore {
  readonly lapseMs: number;
  readonly #database: Database;
  readonly #background: Database;
  readonly #shared: Shared;
  readonly #feed: ChangeFeed;
  readonly #announcer: Announcer;
  readonly #ownClaims = new OwnClaims();
  #exclusiveQueue: Promise<unknown> = Promise.resolve();
  #lossesAtLastContact?: number;

  constructor(database: Database, url: string, list: string, lapseMs: number) {
    const onnotify = (_: string, changed: string): void => {
      if (changed === list) this.#feed.tell();
    };
    const silenceMs = Math.min(lapseMs / 4, 5000);
    this.lapseMs = lapseMs;
    this.#database = database;
    this.#background = new Database({ url, reconnectMs: 0, silenceMs, client: { onnotify } });
    this.#feed = new ChangeFeed(this.#background, list);
    this.#announcer = new Announcer(database, list);
    this.#shared = {
      list,
      mirror: new Mirror(database, list),
      holder: new Holder(database, this.#background, list, lapseMs),
      localHolders: new LocalHolders(list),
    };
  }

  read<Value>(look: (reader: StoreReader) => Promise<Value>): Promise<Value> {
    return this.#untilSettled(unlockedRuns.read, "shared", (line) =>
      decideOnOneState(new Reader(this.#shared, line), async (reader) => ({
        value: await look(reader),
      })),
    );
  }

  change<Value>(decide: Decide<Value>, { exclusive }: { exclusive: boolean }): Promise<Value> {
    if (!exclusive) return this.#change(decide, false);
    // Our own exclusive changes would only make each other run again.
    const outcome = this.#exclusiveQueue.then(() => this.#change(decide, true));
    this.#exclusiveQueue = outcome.catch(() => {});
    return outcome;
  }

  subscribe(listener: () => void): () => void {
    return this.#feed.subscribe(listener);
  }

  history(query: { taskId?: TaskId; limit?: number }): Promise<HistoryPage> {
    return readHistory(this.#database, this.#shared.list, query);
  }

  async holder(): Promise<string> {
    await this.#shared.holder.register();
    return this.#shared.holder.name;
  }

  async bindName(agent: string): Promise<void> {
    const holder = await this.holder();
    await this.#database.query(
      (sql) => sql`
        insert into tasks.bound_names
        values (${this.#shared.list}, ${keyOf(agent)}, ${holder}, now())
        on conflict (list, agent) do update set holder = excluded.holder, bound_at = now()`,
    );
  }

  send(messages: Message[]): Promise<void> {
    return sendMessages(this.#database, this.#shared.list, messages);
  }

  takeMessages(agent: string, limit?: number): Promise<Message[]> {
    return takeMessages(this.#database, this.#shared.list, agent, limit);
  }

  async close(): Promise<void> {
    this.#feed.close();
    const farewells = Promise.all([this.#announcer.close(), this.#shared.holder.end()]);
    await Promise.race([farewells, sleep(1000, undefined, { ref: false })]);
    await Promise.all([this.#database.close(), this.#background.close()]);
  }

  async #change<Value>(decide: Decide<Value>, exclusive: boolean): Promise<Value> {
    const { list, holder } = this.#shared;
    let sent: Sent<Value> | undefined;

    const run = async (line: Line): Promise<{ value: Value } | undefined> => {
      // A commit that got no reply is sent again, and not decided again.
      if (sent && (await sent.commit.send(line))) return sent;
      sent = undefined;
      const isRacing = !exclusive && line === this.#database;
      const options = isRacing ? { makesOffers: true, recall: this.#ownClaims.take } : {};
      const reader = new Reader(this.#shared, line, options);
      const decision = await decideOnOneState(reader, decide);
      if (!decision?.commit) return decision;

      const preparation = { list, commit: decision.commit, reader };
      const task = exclusive ? undefined : loneTaskOf(decision.commit);
      const commit = task
        ? prepareTaskCommit(preparation, task, holder.name)
        : await prepareListCommit(preparation, line);
      sent = { commit, value: decision.value };
      if (!(await commit.send(line))) sent = undefined;
      else if (commit.ownRow) this.#ownClaims.keep(commit.ownRow, reader);
      return sent;
    };

    try {
      const value = await this.#untilSettled(
        unlockedRuns[exclusive ? "list" : "task"],
        "alone",
        run,
      );
      if (sent) {
        this.#announcer.committed();
        this.#feed.tell();
      }
      return value;
    } catch (error) {
      if (!sent || !(error instanceof Interruption)) throw error;
      const doubt = "The change was sent and may have been made: look before you repeat it.";
      throw new TaskError("storage_failed", `${error.message} ${doubt}`);
    }
  }

  /** Repeats `run` until it gives an outcome: at first without the list's lock, then with it. */
  #untilSettled<Value>(
    mostUnlocked: number,
    lock: "shared" | "alone",
    run: (line: Line) => Promise<{ value: Value } | undefined>,
  ): Promise<Value> {
    const database = this.#database;
    let races = 0;
    return database.persist(async (tries) => {
      if (this.#lossesAtLastContact !== database.losses) await this.#noteUptime();
      for (; ; races++) {
        const outcome = await (races < mostUnlocked
          ? run(database)
          : database.transaction(lockingOf(this.#shared.list, lock), run, tries));
        if (outcome) return outcome.value;
      }
    });
  }

  /** After a restart, holders' time runs from the first contact that anyone has with the server. */
  async #noteUptime(): Promise<void> {
    const { losses } = this.#database;
    await this.#database.run((sql) => sql`select tasks.note_uptime()`);
    this.#lossesAtLastContact = losses;
  }
}

function lockingOf(list: string, lock: "shared" | "alone"): Statement {
  return (sql) =>
    lock === "shared"
      ? sql`select pg_advisory_xact_lock_shared(tasks.lock_of(${list}))`
      : sql`select pg_advisory_xact_lock(tasks.lock_of(${list}))`;
}

/**
 * Undefined when the decision, or the refusal, rests on a state that never was. Rows from memory
 * are checked only by a commit, so nothing else may rest on them.
 */
async function decideOnOneState<Value>(
  reader: Reader,
  decide: Decide<Value>,
): Promise<Decision<Value> | undefined> {
  try {
    const decision = await decide(reader);
    const isChecked =
      reader.recalled.length === 0 || (decision.commit && loneTaskOf(decision.commit));
    return reader.isConsistent && isChecked ? decision : undefined;
  } catch (error) {
    const stands = reader.isConsistent && reader.recalled.length === 0;
    if (stands || error instanceof Interruption) throw error;
    return undefined;
  }
}
