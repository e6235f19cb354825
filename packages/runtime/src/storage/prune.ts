import { statSync } from "node:fs";
import type { Cleaned } from "../base/runtime.js";
import { isFinal, type TaskState } from "../base/state.js";
import type { RunFolder } from "./run-folder.js";

/** How much of finished runs to keep. */
export interface Retention {
  maxAgeMs: number;
  maxTotalBytes: number;
}

const defaultRetention: Retention = {
  maxAgeMs: 7 * 24 * 60 * 60 * 1000,
  maxTotalBytes: 2 * 1024 ** 3,
};

const recordAndFolderBytes = 8 * 1024;
/** A run's folder that still has no record after this long was left by a process that died. */
const abandonedAfterMs = 60 * 60 * 1000;
const pruneIntervalMs = 60 * 60 * 1000;

/** Removes finished runs past their retention. That reads every record, so it is done rarely. */
export class Pruner {
  readonly #folder: RunFolder;
  readonly #retention: Retention;
  #unprunedBytes = 0;
  #prunedAt = Date.now();

  constructor(folder: RunFolder, retention: Partial<Retention> | undefined) {
    this.#folder = folder;
    this.#retention = { ...defaultRetention, ...retention };
  }

  onRunEnded(run: TaskState): void {
    this.#unprunedBytes += getDiskBytes(run);
    const isDue = Date.now() - this.#prunedAt > pruneIntervalMs;
    if (isDue || this.#unprunedBytes > this.#retention.maxTotalBytes / 20) this.#prune();
  }

  clean(maxAgeMs: number, ids?: string[]): Cleaned {
    return prune(this.#folder, { ...this.#retention, maxAgeMs }, ids);
  }

  close(): void {
    if (this.#unprunedBytes > 0) this.#prune();
  }

  #prune(): void {
    this.#unprunedBytes = 0;
    this.#prunedAt = Date.now();
    try {
      prune(this.#folder, this.#retention);
    } catch (error) {
      process.emitWarning(error as Error);
    }
  }
}

function getDiskBytes(run: TaskState): number {
  return run.outputOffset - run.droppedBytes + recordAndFolderBytes;
}

/** Removes finished runs, oldest first. The newest is never removed for its size alone. */
function prune(folder: RunFolder, { maxAgeMs, maxTotalBytes }: Retention, ids?: string[]): Cleaned {
  const now = Date.now();
  const finished: TaskState[] = [];
  for (const id of new Set([...folder.ids("files"), ...folder.ids("ended")])) {
    if (ids && !ids.includes(id)) continue;
    const run = folder.read(id);
    if (run && isFinal(run.status)) finished.push(run);
    if (run) continue;
    const made = statSync(folder.getFilesFolder(id), { throwIfNoEntry: false })?.mtimeMs ?? now;
    if (now - made > abandonedAfterMs) folder.remove({ id });
  }
  finished.sort((first, second) => (second.endTime ?? 0) - (first.endTime ?? 0));

  const cleaned: Cleaned = { removed: [], freedBytes: 0 };
  let totalBytes = 0;
  for (const [index, run] of finished.entries()) {
    totalBytes += getDiskBytes(run);
    const isOld = now - (run.endTime ?? 0) >= maxAgeMs;
    if (!isOld && (index === 0 || totalBytes <= maxTotalBytes)) continue;
    folder.remove(run);
    cleaned.removed.push(run.id);
    cleaned.freedBytes += getDiskBytes(run);
  }
  return cleaned;
}
