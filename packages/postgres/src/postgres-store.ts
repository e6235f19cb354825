import type {
  ChangeOptions,
  HistoryEntry,
  HistoryFilter,
  HistoryPage,
  Message,
  StoreReader,
  TaskStore,
} from "@tasks/core/store";
import { ChangeFeed } from "./change-feed.js";
import { Database } from "./connection/database.js";
import { Heartbeat } from "./heartbeat.js";
import { readHistory, scanHistory } from "./history.js";
import { IndexCache } from "./index-cache.js";
import { LocalHolders } from "./local-holders.js";
import { deleteMessages, readMessages } from "./mailbox.js";
import { Notifier } from "./notifier.js";
import { escapeText } from "./task-rows.js";
import { waitAtMost } from "./time.js";
import { type Decide, Transactions } from "./transactions.js";

/** How long closing waits for a database that may be unreachable. */
const closeTimeoutMs = 1000;

/** One list in a database. A second connection opens only to watch for changes, or for a heartbeat while the first is busy. */
export class PostgresStore implements TaskStore {
  readonly lapseMs: number;
  readonly #list: string;
  readonly #database: Database;
  readonly #background: Database;
  readonly #heartbeat: Heartbeat;
  readonly #feed: ChangeFeed;
  readonly #notifier: Notifier;
  readonly #transactions: Transactions;

  constructor(database: Database, list: string, lapseMs: number) {
    const { url } = database;
    const onnotify = (_: string, changed: string): void => {
      if (changed === list) this.#feed.emit();
    };
    const replyTimeoutMs = Math.min(lapseMs / 4, 5000);
    this.lapseMs = lapseMs;
    this.#list = list;
    this.#database = database;
    this.#background = new Database({ url, reconnectMs: 0, replyTimeoutMs, client: { onnotify } });
    this.#heartbeat = new Heartbeat(database, this.#background, list, lapseMs);
    this.#feed = new ChangeFeed(this.#background, list);
    this.#notifier = new Notifier(database, list);
    const indexCache = new IndexCache(database, list);
    const deps = {
      list,
      indexCache,
      heartbeat: this.#heartbeat,
      localHolders: new LocalHolders(list),
    };
    this.#transactions = new Transactions(database, deps, () => {
      this.#notifier.committed();
      this.#feed.emit();
    });
  }

  read<Value>(query: (reader: StoreReader) => Promise<Value>): Promise<Value> {
    return this.#transactions.read(query);
  }

  change<Value>(decide: Decide<Value>, options: ChangeOptions): Promise<Value> {
    return this.#transactions.change(decide, options);
  }

  subscribe(listener: () => void): () => void {
    return this.#feed.subscribe(listener);
  }

  history(query: HistoryFilter): Promise<HistoryPage> {
    return readHistory(this.#database, this.#list, query);
  }

  scanHistory(visit: (entry: HistoryEntry) => void): Promise<void> {
    return scanHistory(this.#database, this.#list, visit);
  }

  async holder(): Promise<string> {
    await this.#heartbeat.register();
    return this.#heartbeat.holder;
  }

  async bindName(agent: string): Promise<void> {
    const holder = await this.holder();
    await this.#database.query(
      (sql) => sql`
        insert into tasks.bound_names values (${this.#list}, ${escapeText(agent)}, ${holder}, now())
        on conflict (list, agent) do update set holder = excluded.holder, bound_at = now()`,
    );
  }

  readMessages(agent: string, limit?: number): Promise<Message[]> {
    return readMessages(this.#database, this.#list, agent, limit);
  }

  deleteMessages(agent: string, messages: Message[]): Promise<Message[]> {
    return deleteMessages(this.#database, this.#list, agent, messages);
  }

  async close(): Promise<void> {
    this.#feed.close();
    const cleanup = this.#transactions
      .finish()
      .then(() => Promise.all([this.#notifier.close(), this.#heartbeat.end()]));
    await waitAtMost(closeTimeoutMs, cleanup);
    await Promise.all([this.#database.close(), this.#background.close()]);
  }
}
