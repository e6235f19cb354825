import { existsSync } from "node:fs";
import { currentProcess } from "@tasks/process";
import pLimit from "p-limit";
import type { HistoryEntry } from "../model/history.js";
import type { TaskId } from "../model/ids.js";
import type { Message } from "../model/message.js";
import type {
  ChangeOptions,
  Decision,
  HistoryFilter,
  HistoryPage,
  Problem,
  StoreReader,
  TaskStore,
} from "../store/contract.js";
import { yieldToEventLoop } from "../time.js";
import { bindName } from "./bound-names.js";
import { ChangeFeed, type Detectors } from "./change-feed.js";
import { toStorageError } from "./disk.js";
import { readHistory, visitHistory } from "./history-file.js";
import { Layout } from "./layout.js";
import { breakStaleLocks, findLeftovers, toProblem } from "./leftovers.js";
import { deleteMessages, readMessages } from "./mailbox.js";
import { retryWhileLocked } from "./retry.js";
import { type Decide, Transaction, type TransactionOptions } from "./transaction.js";

export interface FileStoreOptions {
  /** The list's own folder. It is made on the first write. */
  folder: string;
  /** The process makes one call and ends, so the folder is watched only for a subscriber. */
  oneShot?: boolean;
  detectors?: Detectors;
  /** How long a change waits for a lock whose holder makes no progress. Default 15,000. */
  lockTimeoutMs?: number;
}

/** A list as one JSON file for each task, which Claude Code can work on at the same time. */
export function createFileStore(options: FileStoreOptions): TaskStore {
  return new FileStore(options);
}

const changeNothing: Decide<void> = async () => ({ value: undefined });

class FileStore implements TaskStore {
  readonly #layout: Layout;
  readonly #feed: ChangeFeed;
  readonly #lockTimeoutMs?: number;
  /** Attempts share the in-memory index, so they run one at a time. */
  readonly #queue = pLimit(1);
  #hasWritten = false;

  constructor({ folder, oneShot = false, detectors = {}, lockTimeoutMs }: FileStoreOptions) {
    this.#layout = new Layout(folder);
    this.#feed = new ChangeFeed(this.#layout, detectors, oneShot);
    this.#lockTimeoutMs = lockTimeoutMs;
    try {
      this.#layout.checkFormat();
    } catch (error) {
      throw toStorageError(error, this.#layout.folder);
    }
  }

  async read<Value>(query: (reader: StoreReader) => Promise<Value>): Promise<Value> {
    const decide: Decide<Value> = async (reader) => ({ value: await query(reader) });
    return (await this.#run(decide, { exclusive: false, readOnly: true })).value;
  }

  async change<Value>(decide: Decide<Value>, options: ChangeOptions): Promise<Value> {
    const { commit, value } = await this.#run(decide, options);
    if (!commit) return value;
    this.#feed.committed();
    if (!this.#hasWritten) {
      this.#hasWritten = true;
      // The change is committed, so a failed clean-up must not fail it. `doctor` reports the rest.
      await this.#onDisk(breakStaleLocks).catch(() => {});
    }
    return value;
  }

  subscribe(listener: () => void): () => void {
    return this.#feed.subscribe(listener);
  }

  history(query: HistoryFilter): Promise<HistoryPage> {
    return this.#onDisk((layout) => readHistory(layout.history, query));
  }

  scanHistory(visit: (entry: HistoryEntry) => void): Promise<void> {
    return this.#onDisk((layout) => visitHistory(layout.history, visit));
  }

  async holder(): Promise<string> {
    return currentProcess();
  }

  bindName(agent: string): Promise<void> {
    return this.#onDisk((layout) => bindName(layout, agent));
  }

  async readMessages(agent: string, limit?: number): Promise<Message[]> {
    // A writer that died may have left its messages in the journal. Any change recovers them, and
    // if that fails they stay there for a later call.
    if (existsSync(this.#layout.journal))
      await this.#run(changeNothing, { exclusive: false }).catch(() => {});
    return this.#onDisk((layout) => readMessages(layout, agent, limit));
  }

  deleteMessages(agent: string, messages: Message[]): Promise<Message[]> {
    return this.#onDisk((layout) => deleteMessages(layout, agent, messages));
  }

  async inspect({ fix }: { fix: boolean }): Promise<Problem[]> {
    const finishJournal = (): Promise<unknown> => this.#run(changeNothing, { exclusive: true });
    const leftovers = await this.#onDisk((layout) => findLeftovers(layout, finishJournal));
    for (const { repair } of fix ? leftovers : []) {
      await retryWhileLocked(() => this.#onDisk(() => repair?.()), {
        timeoutMs: this.#lockTimeoutMs,
      });
    }
    return leftovers.map((leftover) => toProblem(leftover, fix));
  }

  close(): Promise<void> {
    return this.#queue(() => this.#feed.close());
  }

  #run<Value>(decide: Decide<Value>, options: TransactionOptions): Promise<Decision<Value>> {
    const transaction = new Transaction(this.#layout, this.#feed.folderIndex, decide, options);
    const attempt = async (busyLocks: ReadonlySet<TaskId>): Promise<Decision<Value>> => {
      // Lets pending file events arrive. It takes two yields, because the first may skip polling.
      await yieldToEventLoop();
      await yieldToEventLoop();
      return this.#onDisk(() => transaction.attempt(busyLocks)).finally(() =>
        this.#feed.afterCall(),
      );
    };
    const retryOptions = { timeoutMs: this.#lockTimeoutMs, onWait: options.onWait };
    return retryWhileLocked((busyLocks) => this.#queue(attempt, busyLocks), retryOptions);
  }

  async #onDisk<Value>(operation: (layout: Layout) => Value | Promise<Value>): Promise<Value> {
    try {
      return await operation(this.#layout);
    } catch (error) {
      throw toStorageError(error, this.#layout.folder);
    }
  }
}
