import { setTimeout as sleep } from "node:timers/promises";
import type { TaskId } from "@tasks/core";
import type {
  ChangeOptions,
  HistoryPage,
  Message,
  Start,
  StoreReader,
  TaskStore,
} from "@tasks/core/store";
import { Announcer } from "./announcer.js";
import { ChangeFeed } from "./change-feed.js";
import { Database } from "./database.js";
import { readHistory } from "./history.js";
import { Holder } from "./holder.js";
import { LocalHolders } from "./local-holders.js";
import { sendMessages, takeMessages } from "./mailbox.js";
import { Mirror } from "./mirror.js";
import { type Decide, type LookAtTaken, Operations } from "./operations.js";
import { keyOf } from "./task-rows.js";

/** How long closing waits for a database that may be away. */
const farewellMs = 1000;

/** One list in a database. A second connection opens only to listen, or to renew while busy. */
export class PostgresStore implements TaskStore {
  readonly lapseMs: number;
  readonly #list: string;
  readonly #database: Database;
  readonly #background: Database;
  readonly #holder: Holder;
  readonly #feed: ChangeFeed;
  readonly #announcer: Announcer;
  readonly #operations: Operations;

  constructor(database: Database, url: string, list: string, lapseMs: number) {
    const onnotify = (_: string, changed: string): void => {
      if (changed === list) this.#feed.tell();
    };
    const silenceMs = Math.min(lapseMs / 4, 5000);
    this.lapseMs = lapseMs;
    this.#list = list;
    this.#database = database;
    this.#background = new Database({ url, reconnectMs: 0, silenceMs, client: { onnotify } });
    this.#holder = new Holder(database, this.#background, list, lapseMs);
    this.#feed = new ChangeFeed(this.#background, list);
    this.#announcer = new Announcer(database, list);
    const mirror = new Mirror(database, list);
    const shared = { list, mirror, holder: this.#holder, localHolders: new LocalHolders(list) };
    this.#operations = new Operations(database, shared, () => {
      this.#announcer.committed();
      this.#feed.tell();
    });
  }

  read<Value>(look: (reader: StoreReader) => Promise<Value>): Promise<Value> {
    return this.#operations.read(look);
  }

  change<Value>(decide: Decide<Value>, { exclusive }: ChangeOptions): Promise<Value> {
    return this.#operations.change(decide, exclusive);
  }

  takeReady<Value>(start: Start, look: LookAtTaken<Value>): Promise<Value | undefined> {
    return this.#operations.takeReady(start, look);
  }

  subscribe(listener: () => void): () => void {
    return this.#feed.subscribe(listener);
  }

  history(query: { taskId?: TaskId; limit?: number }): Promise<HistoryPage> {
    return readHistory(this.#database, this.#list, query);
  }

  async holder(): Promise<string> {
    await this.#holder.register();
    return this.#holder.name;
  }

  async bindName(agent: string): Promise<void> {
    const holder = await this.holder();
    await this.#database.query(
      (sql) => sql`
        insert into tasks.bound_names values (${this.#list}, ${keyOf(agent)}, ${holder}, now())
        on conflict (list, agent) do update set holder = excluded.holder, bound_at = now()`,
    );
  }

  send(messages: Message[]): Promise<void> {
    return sendMessages(this.#database, this.#list, messages);
  }

  takeMessages(agent: string, limit?: number): Promise<Message[]> {
    return takeMessages(this.#database, this.#list, agent, limit);
  }

  async close(): Promise<void> {
    this.#feed.close();
    const farewell = this.#operations
      .finish()
      .then(() => Promise.all([this.#announcer.close(), this.#holder.end()]));
    await Promise.race([farewell, sleep(farewellMs, undefined, { ref: false })]);
    await Promise.all([this.#database.close(), this.#background.close()]);
  }
}
