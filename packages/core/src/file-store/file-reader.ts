import { livenessOf } from "@tasks/process";
import { sortedIds, type TaskId } from "../model/ids.js";
import { type Entry, isReadable } from "../model/task.js";
import { listCandidates } from "../store/candidates.js";
import { getClaimContext } from "../store/claim-context.js";
import type { CandidateQuery, Commit, StoreReader } from "../store/contract.js";
import type { TaskIndex } from "../store/task-index.js";
import { monotonicMs, wallClockMs } from "../time.js";
import { readNameHolder } from "./bound-names.js";
import { listFolder } from "./disk.js";
import { type FolderIndex, maxSweepAgeForClaimMs } from "./folder-index.js";
import { type Layout, parseTaskFileNames } from "./layout.js";
import { isStale, type LockRecord, readRecords } from "./locks/records.js";
import type { ProgressFile } from "./progress.js";
import { isMove, type TaskChange } from "./task-change.js";
import { hasTaskFile, isSameFile, readTaskFile, type TaskFile } from "./task-files.js";

/**
 * The reader for one attempt of an operation. It remembers what it read, to check it before a
 * commit.
 */
export class FileReader implements StoreReader {
  readonly now: number = wallClockMs();

  readonly #layout: Layout;
  readonly #folderIndex: FolderIndex;
  readonly #busyLocks: ReadonlySet<TaskId>;
  readonly #seen = new Map<TaskId, { file?: TaskFile; entry?: Entry }>();
  readonly #progress?: ProgressFile;
  readonly #indexReads: ReadonlyMap<TaskId, unknown>[] = [];
  readonly #gone = new Map<string, boolean>();
  #hasScanned = false;

  constructor(
    layout: Layout,
    folderIndex: FolderIndex,
    busyLocks: ReadonlySet<TaskId>,
    progress?: ProgressFile,
  ) {
    this.#progress = progress;
    this.#layout = layout;
    this.#folderIndex = folderIndex;
    this.#busyLocks = busyLocks;
  }

  async get(ids: readonly TaskId[]): Promise<Entry[]> {
    const entries: Entry[] = [];
    for (const [at, id] of ids.entries()) {
      this.#progress?.report("read", at, ids.length);
      const entry = this.#read(id);
      if (entry) entries.push(entry);
    }
    return entries;
  }

  async index(): Promise<TaskIndex> {
    this.#folderIndex.listedAt = monotonicMs();
    return this.#folderIndex.index({ onRead: (batch) => this.#indexReads.push(batch) });
  }

  async archived(): Promise<Entry[]> {
    const pending = this.#folderIndex.journal?.patches.keys() ?? [];
    const inArchive = new Set(parseTaskFileNames(listFolder(this.#layout.archive)));
    const entries = await this.get([...new Set([...inArchive, ...pending])]);
    return entries.filter((entry) =>
      isReadable(entry) ? entry.archived : inArchive.has(entry.id),
    );
  }

  async scan(visit: (entry: Entry) => void): Promise<void> {
    const { folder, archive } = this.#layout;
    const stored = [folder, archive].flatMap((each) => parseTaskFileNames(listFolder(each)));
    const pending = this.#folderIndex.journal?.patches.keys() ?? [];
    const ids = sortedIds([...new Set([...stored, ...pending])]);
    this.#hasScanned = true;
    for (const [at, id] of ids.entries()) {
      this.#progress?.report("read", at, ids.length);
      const entry = this.#folderIndex.toEntry(id, readTaskFile(this.#layout, id));
      if (entry) visit(entry);
    }
  }

  /** A candidate is checked against its files, so only "none is ready" needs a consistent index. */
  async candidate(query: CandidateQuery): Promise<TaskId | undefined> {
    const options = { maxAgeMs: maxSweepAgeForClaimMs };
    // Loading the index can take long, so the locks and the latest commits are read after it.
    this.#folderIndex.index(options);
    const locks = readRecords(this.#layout);
    this.#folderIndex.catchUp();
    const best = this.#findCandidate(this.#folderIndex.index(options), query, locks);
    if (best !== undefined) return best;
    this.#folderIndex.catchUp();
    return this.#findCandidate(await this.index(), query, locks);
  }

  async ownedBy(agent: string): Promise<TaskId[]> {
    const owned = [...(await this.index()).owned.values()];
    return sortedIds(owned.filter(({ owner }) => owner === agent).map(({ id }) => id));
  }

  async extent(): Promise<{ highestId: number; size: number }> {
    this.#folderIndex.listedAt = monotonicMs();
    return this.#folderIndex.extent();
  }

  async holderOf(agent: string): Promise<string | undefined> {
    return readNameHolder(this.#layout, agent);
  }

  isGone(holder: string): boolean {
    const isGone = this.#gone.get(holder) ?? livenessOf(holder) === "dead";
    this.#gone.set(holder, isGone);
    return isGone;
  }

  /** Whether no commit has touched what this reader read, so that it saw no partial change. */
  isConsistent(): boolean {
    const folderIndex = this.#folderIndex;
    folderIndex.catchUp();
    const reads = [this.#seen, ...this.#indexReads];
    const isOutdated = (id: TaskId): boolean =>
      this.#hasScanned || reads.some((batch) => batch.has(id));
    return !folderIndex.wasResetSinceBegin && ![...folderIndex.changedSinceBegin].some(isOutdated);
  }

  /** Whether the task's file is still as this reader saw it. */
  isCurrent(id: TaskId): boolean {
    const file = this.#seen.get(id)?.file;
    return file ? isSameFile(file, readTaskFile(this.#layout, id)) : !hasTaskFile(this.#layout, id);
  }

  /** The files that a commit changes. A move also rewrites the tasks that name it as a blocker. */
  listChanges({ writes, deletions }: Commit): TaskChange[] {
    const changes = new Map<TaskId, TaskChange>();
    const stored = (id: TaskId): TaskChange["before"] => {
      const entry = this.#seen.get(id)?.entry;
      return isReadable(entry) ? entry : undefined;
    };
    for (const after of writes)
      changes.set(after.id, { id: after.id, before: stored(after.id), after });
    for (const id of deletions) changes.set(id, { id, before: stored(id) });
    for (const move of [...changes.values()].filter(isMove)) {
      for (const id of move.after?.blocks ?? []) {
        const task = changes.has(id) ? undefined : this.#read(id);
        if (isReadable(task) && !task.archived) changes.set(id, { id, before: task, after: task });
      }
    }
    return [...changes.values()];
  }

  /** Prefers a task that is not locked, so that racing claimers spread over the ready tasks. */
  #findCandidate(index: TaskIndex, query: CandidateQuery, locks: LockRecord[]): TaskId | undefined {
    const isLocked = (id: TaskId): boolean =>
      this.#busyLocks.has(id) || locks.some((lock) => lock.scope === id && !isStale(lock));
    let first: TaskId | undefined;
    for (const id of listCandidates(index, query, getClaimContext(this))) {
      if (!isLocked(id)) return id;
      first ??= id;
    }
    return first;
  }

  #read(id: TaskId): Entry | undefined {
    let seen = this.#seen.get(id);
    if (!seen) {
      const file = readTaskFile(this.#layout, id);
      seen = { file, entry: this.#folderIndex.toEntry(id, file) };
      this.#seen.set(id, seen);
    }
    return seen.entry;
  }
}
