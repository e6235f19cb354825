import type { HistoryEntry, Purge } from "../model/history.js";
import type { TaskId } from "../model/ids.js";
import type { Message } from "../model/message.js";
import type { Entry, StoredTask } from "../model/task.js";
import type { TaskIndex } from "./task-index.js";

/**
 * The storage for one list. A store provides reads, atomic changes and notifications, and the list
 * decides every change. `@tasks/core/testing` checks a store against this contract.
 */
export interface TaskStore {
  /** How long claims outlast a holder that cannot reach the store. Absent if they never lapse. */
  readonly lapseMs?: number;

  /** Runs `query` on a state with no partial commit in it. It may run more than once. */
  read<Value>(query: (reader: StoreReader) => Promise<Value>): Promise<Value>;

  /**
   * Runs `decide` and commits its result atomically and durably. No task in the commit may have
   * changed since `decide` read it: a store either locks what is read or runs `decide` again.
   * Exclusive changes run one at a time. Only they add tasks, remove tasks or write several.
   */
  change<Value>(
    decide: (reader: StoreReader) => Promise<Decision<Value>>,
    options: ChangeOptions,
  ): Promise<Value>;

  /** Calls the listener soon after any change by any process. It keeps no process alive. */
  subscribe(listener: () => void): () => void;

  /** The newest `limit` entries, oldest first, and how many there are in all. */
  history(query: HistoryFilter): Promise<HistoryPage>;

  /** Visits the whole history, oldest first, without keeping it in memory. */
  scanHistory(visit: (entry: HistoryEntry) => void): Promise<void>;

  /** Names this process in claims. `isGone` holds for the name once the process has ended. */
  holder(): Promise<string>;

  /** Records that an agent's name lives only as long as this process. */
  bindName(agent: string): Promise<void>;

  /** An agent's oldest unread messages, up to `limit`. They stay unread. */
  readMessages(agent: string, limit?: number): Promise<Message[]>;

  /** Deletes messages that were read, but not newer ones. Returns those that this call deleted. */
  deleteMessages(agent: string, messages: Message[]): Promise<Message[]>;

  /** Finds problems in the store's own structures, and fixes them if asked. */
  inspect?(options: { fix: boolean }): Promise<Problem[]>;

  close(): Promise<void>;
}

export interface ChangeOptions {
  exclusive: boolean;
  /** A store may report how many of a large commit's tasks it has written. */
  onProgress?: (done: number, total: number) => void;
  /** A store may report, in a sentence, that it is waiting for another process's long change. */
  onWait?: (message: string) => void;
}

export interface StoreReader {
  /** The store's clock, in milliseconds. Valid once any of the methods below has resolved. */
  readonly now: number;

  /** Those of the tasks that exist, working or archived, as they are at this moment. */
  get(ids: readonly TaskId[]): Promise<Entry[]>;

  /** The whole working list, and the archived tasks that it names. */
  index(): Promise<TaskIndex>;

  archived(): Promise<Entry[]>;

  /** Visits every task, working or archived, by id, without keeping them in memory. */
  scan(visit: (entry: Entry) => void): Promise<void>;

  /**
   * The task that `agent` should claim next: its own first, then ready or abandoned ones, each by
   * priority and id. The list validates the result. If it is wrong, the list asks again with it in
   * `except`.
   */
  candidate(query: CandidateQuery): Promise<TaskId | undefined>;

  /** The unfinished working tasks that an agent owns. */
  ownedBy(agent: string): Promise<TaskId[]>;

  /** The highest id ever given, and the number of working tasks. */
  extent(): Promise<{ highestId: number; size: number }>;

  /** The holder that a name was bound to, if any. */
  holderOf(agent: string): Promise<string | undefined>;

  /** Whether a holder, named in a task that this reader returned, is known to have ended. */
  isGone(holder: string): boolean;
}

export interface CandidateQuery {
  agent: string;
  label?: string;
  except: ReadonlySet<TaskId>;
}

export interface Decision<Value> {
  /** Absent when nothing changes. */
  commit?: Commit;
  value: Value;
}

export interface Commit extends Purge {
  /** New and changed tasks, each whole. `archived` says where it belongs. */
  writes: StoredTask[];
  deletions: TaskId[];
  history: HistoryEntry[];
  /** Stored as part of the commit. Each replaces an unread one with its recipient, type and task. */
  messages: Message[];
  /** No id up to this one, nor any id in the commit, may be given again. */
  highestId?: number;
}

export interface HistoryFilter {
  taskId?: TaskId;
  /** Only entries that record a purge: their action is `deleted`, and they have no subject. */
  purgesOnly?: boolean;
  limit?: number;
}

export interface HistoryPage {
  entries: HistoryEntry[];
  total: number;
}

/** Something that `doctor` found. */
export interface Problem {
  kind: "unreadable" | "one_sided_edge" | "dangling_edge" | "cycle" | "leftover";
  message: string;
  taskId?: TaskId;
  /** There is a safe automatic fix, which `fix` applies. */
  fixable: boolean;
  fixed: boolean;
}
