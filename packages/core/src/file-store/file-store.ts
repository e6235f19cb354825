import { currentProcess } from "@tasks/process";
import type { TaskId } from "../model/ids.js";
import type { Message } from "../model/message.js";
import type {
  ChangeOptions,
  Decision,
  HistoryPage,
  Problem,
  StoreReader,
  TaskStore,
} from "../store/contract.js";
import { bindName } from "./bound-names.js";
import { ChangeFeed, type Detectors } from "./change-feed.js";
import { asStorageError } from "./disk.js";
import { readHistory } from "./history-file.js";
import { Layout } from "./layout.js";
import { asProblem, clearLapsedLocks, findLeftovers } from "./leftovers.js";
import { untilUnlocked } from "./locks/waiting.js";
import { sendMessages, takeMessages } from "./mailbox.js";
import { type Folder, readConsistently, tryChange } from "./transaction.js";
import { nextTurn } from "./turns.js";

export interface FileStoreOptions {
  /** The list's own folder. It is made on the first write. */
  folder: string;
  /** The process makes one call and ends, so the folder is watched only for a subscriber. */
  oneShot?: boolean;
  detectors?: Detectors;
  /** How long a change waits for a lock before it fails with `lock_timeout`. Default 15,000. */
  lockTimeoutMs?: number;
}

/** A list as one JSON file for each task, which Claude Code can work on at the same time. */
export function createFileStore(options: FileStoreOptions): TaskStore {
  return new FileStore(options);
}

class FileStore implements TaskStore {
  readonly #folder: Folder;
  readonly #feed: ChangeFeed;
  readonly #lockTimeoutMs?: number;
  #queue: Promise<unknown> = Promise.resolve();
  #hasWritten = false;

  constructor({ folder, oneShot = false, detectors = {}, lockTimeoutMs }: FileStoreOptions) {
    const layout = new Layout(folder);
    this.#feed = new ChangeFeed(layout, detectors, oneShot);
    this.#folder = { layout, mirror: this.#feed.mirror };
    this.#lockTimeoutMs = lockTimeoutMs;
    try {
      layout.checkFormat();
    } catch (error) {
      throw asStorageError(error, layout.folder);
    }
  }

  read<Value>(look: (reader: StoreReader) => Promise<Value>): Promise<Value> {
    return this.#inTurn(() => readConsistently(this.#folder, look));
  }

  async change<Value>(
    decide: (reader: StoreReader) => Promise<Decision<Value>>,
    options: ChangeOptions,
  ): Promise<Value> {
    const { commit, value } = await this.#untilUnlocked((lockedByOthers) => {
      if (options.exclusive) this.#feed.aboutToLock();
      return tryChange(this.#folder, decide, options, lockedByOthers);
    });
    if (!commit) return value;
    this.#feed.committed();
    if (!this.#hasWritten) {
      this.#hasWritten = true;
      // Housekeeping must not fail a change that is made. `doctor` names what stays.
      await this.#onDisk(clearLapsedLocks).catch(() => {});
    }
    return value;
  }

  subscribe(listener: () => void): () => void {
    return this.#feed.subscribe(listener);
  }

  history(query: { taskId?: TaskId; limit?: number }): Promise<HistoryPage> {
    return this.#onDisk((layout) => readHistory(layout.history, query));
  }

  async holder(): Promise<string> {
    return currentProcess();
  }

  bindName(agent: string): Promise<void> {
    return this.#onDisk((layout) => bindName(layout, agent));
  }

  send(messages: Message[]): Promise<void> {
    return this.#onDisk((layout) => sendMessages(layout, messages));
  }

  takeMessages(agent: string, limit?: number): Promise<Message[]> {
    return this.#onDisk((layout) => takeMessages(layout, agent, limit));
  }

  async inspect({ fix }: { fix: boolean }): Promise<Problem[]> {
    const changeNothing = async (): Promise<Decision<void>> => ({ value: undefined });
    const finishIntent = (): Promise<unknown> =>
      tryChange(this.#folder, changeNothing, { exclusive: true });
    const leftovers = await this.#onDisk((layout) => findLeftovers(layout, finishIntent));
    if (fix) for (const { mend } of leftovers) await this.#untilUnlocked(async () => mend?.());
    return leftovers.map((leftover) => asProblem(leftover, fix));
  }

  async close(): Promise<void> {
    await this.#queue;
    this.#feed.close();
  }

  #untilUnlocked<Value>(
    attempt: (lockedByOthers: ReadonlySet<TaskId>) => Promise<Value>,
  ): Promise<Value> {
    return untilUnlocked((locked) => this.#inTurn(() => attempt(locked)), this.#lockTimeoutMs);
  }

  /** Runs one operation at a time, each after the events that the system has for us. */
  #inTurn<Value>(operation: () => Promise<Value>): Promise<Value> {
    const outcome = this.#queue.then(async () => {
      // Twice, since the first turn may end without polling for events.
      await nextTurn();
      await nextTurn();
      return this.#onDisk(operation);
    });
    this.#queue = outcome.catch(() => {});
    return outcome;
  }

  async #onDisk<Value>(operation: (layout: Layout) => Value | Promise<Value>): Promise<Value> {
    try {
      return await operation(this.#folder.layout);
    } catch (error) {
      throw asStorageError(error, this.#folder.layout.folder);
    }
  }
}
