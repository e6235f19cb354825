import { accessSync, constants, existsSync } from "node:fs";
import type { TaskId } from "../model/ids.js";
import type { ChangeOptions, Commit, Decision, StoreReader } from "../store/contract.js";
import { finishJournal, writeCommit } from "./commit.js";
import { FileReader } from "./file-reader.js";
import type { FolderIndex } from "./folder-index.js";
import type { Layout } from "./layout.js";
import { Locks } from "./locks/locks.js";
import { LockBusy, StaleRead } from "./retry.js";
import { changesStatusOrOwner, type TaskChange } from "./task-change.js";

export type Decide<Value> = (reader: StoreReader) => Promise<Decision<Value>>;

export interface TransactionOptions extends ChangeOptions {
  readOnly?: boolean;
}

/** After this many inconsistent reads, the list is locked so that the next read is consistent. */
const maxInconsistentReads = 10;
/** After this many restarts, a large change merges other programs' edits instead of restarting. */
const maxLargeRestarts = 2;

/**
 * Optimistic concurrency: read and decide, lock the tasks to be written, and commit if their files
 * are unchanged. Before the commit it never waits for a lock, so it cannot deadlock.
 */
export class Transaction<Value> {
  readonly #layout: Layout;
  readonly #folderIndex: FolderIndex;
  readonly #decide: Decide<Value>;
  readonly #options: TransactionOptions;
  #locks: Locks;
  #needsListLock: boolean;
  #inconsistentReads = 0;
  #restarts = 0;

  constructor(
    layout: Layout,
    folderIndex: FolderIndex,
    decide: Decide<Value>,
    options: TransactionOptions,
  ) {
    this.#layout = layout;
    this.#folderIndex = folderIndex;
    this.#decide = decide;
    this.#options = options;
    this.#locks = new Locks(layout);
    // Locking would create the folder, and a refused change must leave none behind.
    this.#needsListLock = options.exclusive && existsSync(layout.folder);
  }

  /** One attempt, for `retryWhileLocked`. After `StaleRead` the locks are kept for the next attempt. */
  async attempt(busyLocks: ReadonlySet<TaskId>): Promise<Decision<Value>> {
    let keepsLocks = false;
    try {
      if (this.#needsListLock) await this.#lockList(this.#locks);
      else if (!this.#options.readOnly) await this.#tryToRecover();
      const { decision, reader, changes } = await this.#read(busyLocks);
      if (decision.commit) await this.#commit(decision.commit, changes, reader);
      return decision;
    } catch (error) {
      keepsLocks = error instanceof StaleRead;
      throw error;
    } finally {
      if (!keepsLocks) {
        await this.#locks.release();
        this.#locks = new Locks(this.#layout);
        this.#restarts = 0;
      }
    }
  }

  async #read(
    busyLocks: ReadonlySet<TaskId>,
  ): Promise<{ decision: Decision<Value>; reader: FileReader; changes: TaskChange[] }> {
    const { hasList, progress } = this.#locks;
    this.#folderIndex.begin();
    const reader = new FileReader(
      this.#layout,
      this.#folderIndex,
      busyLocks,
      hasList ? progress : undefined,
    );
    try {
      const decision = await this.#decide(reader);
      return {
        decision,
        reader,
        changes: decision.commit ? reader.listChanges(decision.commit) : [],
      };
    } finally {
      // A refusal must rest on consistent reads too. Under the list lock no change is ever partial.
      if (!hasList) this.#assertConsistent(reader);
    }
  }

  #assertConsistent(reader: FileReader): void {
    if (reader.isConsistent()) return;
    if (++this.#inconsistentReads >= maxInconsistentReads) {
      if (!isWritable(this.#layout.folder))
        throw new LockBusy("list", "writers that keep changing it");
      this.#needsListLock = true;
    }
    throw new StaleRead();
  }

  async #commit(commit: Commit, changes: TaskChange[], reader: FileReader): Promise<void> {
    const [layout, folderIndex, locks] = [this.#layout, this.#folderIndex, this.#locks];
    // Messages are extra files, so they need the journal, and the journal needs the list lock.
    if (!locks.hasList && (this.#options.exclusive || commit.messages.length > 0)) {
      this.#needsListLock = true;
      throw new StaleRead();
    }
    layout.prepare();
    // A new task needs no lock of its own: nobody can change a file that does not exist.
    const existing = changes.filter(({ before }) => before);
    await locks.takeTasks(toIds(existing), toIds(existing.filter(changesStatusOrOwner)));
    folderIndex.catchUp();
    const unfinished = changes.find(({ id }) => folderIndex.journal?.patches.has(id));
    if (unfinished)
      throw new LockBusy(unfinished.id, "a change that another process has yet to finish");

    const isUnchanged = ({ id, before }: TaskChange): boolean =>
      this.#restarts >= maxLargeRestarts && before && !locks.hasDirectory(id)
        ? !folderIndex.changedSinceBegin.has(id)
        : reader.isCurrent(id);
    if (!changes.every(isUnchanged)) {
      this.#restarts++;
      const taken = changes.find(({ id, before }) => !before && !reader.isCurrent(id));
      if (!taken) throw new StaleRead();
      folderIndex.invalidate();
      throw new LockBusy("list", `a program that has written task #${taken.id} without the lock`);
    }
    await writeCommit({ layout, locks, changes, onProgress: this.#options.onProgress }, commit);
    for (const { id } of changes) folderIndex.invalidate(id);
  }

  /** A journal entry that is found under the list lock is a dead writer's, and is finished first. */
  async #lockList(locks: Locks): Promise<void> {
    if (locks.hasList) return;
    this.#layout.prepare();
    await locks.takeList();
    this.#folderIndex.catchUp();
    const { journal } = this.#folderIndex;
    if (!journal) return;
    await locks.takeTasks([...journal.patches.keys()]);
    await finishJournal(this.#layout, locks, journal);
    await locks.releaseTasks();
  }

  /** Finishes a dead writer's change if its locks are free. A change to another task need not wait. */
  async #tryToRecover(): Promise<void> {
    if (!existsSync(this.#layout.journal)) return;
    const locks = new Locks(this.#layout);
    try {
      await this.#lockList(locks);
    } catch (error) {
      if (!(error instanceof LockBusy)) throw error;
    } finally {
      await locks.release();
    }
  }
}

function toIds(changes: TaskChange[]): TaskId[] {
  return changes.map(({ id }) => id);
}

function isWritable(folder: string): boolean {
  try {
    accessSync(folder, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}
