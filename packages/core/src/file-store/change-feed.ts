import { existsSync } from "node:fs";
import { monotonicMs } from "../time.js";
import { FolderIndex } from "./folder-index.js";
import { FolderWatch } from "./folder-watch.js";
import type { Layout } from "./layout.js";

/** The three ways in which subscribers learn of a change. Each is on unless set to false. */
export interface Detectors {
  /** A commit made through this store. */
  signal?: boolean;
  /** `fs.watch` on the folder. */
  watch?: boolean;
  /** A comparison of file times every four seconds. */
  poll?: boolean;
}

const sweepIntervalMs = 4000;
/** Without subscribers, background sweeps stop this long after the last listing. */
const idleAfterMs = 300_000;
/** A missing folder cannot be watched, so it is polled for this often. */
const missingFolderPollMs = 50;

/** Keeps the index up to date, and tells subscribers of changes. It keeps no process alive. */
export class ChangeFeed {
  readonly folderIndex: FolderIndex;
  readonly #layout: Layout;
  readonly #detectors: Detectors;
  readonly #oneShot: boolean;
  readonly #watch: FolderWatch;
  readonly #listeners = new Set<() => void>();
  #pollTimer?: NodeJS.Timeout;
  #notification?: NodeJS.Immediate;
  #polledVersion = 0;

  constructor(layout: Layout, detectors: Detectors, oneShot: boolean) {
    this.#layout = layout;
    this.#detectors = detectors;
    this.#oneShot = oneShot;
    // A one-shot command does not watch, because closing a watch can take longer than the command.
    this.folderIndex = new FolderIndex(layout, oneShot, () => {
      if (!oneShot && !this.#watch.isEstablished) this.#startWatch();
    });
    this.#watch = new FolderWatch(layout, (id) => {
      this.folderIndex.invalidate(id);
      if (id === undefined) this.#schedulePoll();
      this.#notify();
    });
  }

  subscribe(listener: () => void): () => void {
    const subscription = (): void => listener();
    const isFirst = this.#listeners.size === 0;
    this.#startWatch();
    if (isFirst) {
      // Gives the poll a state to compare with.
      this.folderIndex.refreshInBackground({ sweeps: false, loadsIndex: true });
      this.#polledVersion = this.folderIndex.version;
    }
    this.#listeners.add(subscription);
    if (isFirst) this.#schedulePoll();
    return () => void this.#listeners.delete(subscription);
  }

  /** Starts the background sweeps if a call has listed tasks, so that the next need not wait. */
  afterCall(): void {
    if (!this.#oneShot && !this.#pollTimer) this.#schedulePoll();
  }

  committed(): void {
    if (this.#detectors.signal !== false) this.#notify();
  }

  close(): void {
    this.#listeners.clear();
    this.#pollTimer = void clearTimeout(this.#pollTimer);
    this.#watch.close();
  }

  #startWatch(): void {
    if (this.#detectors.watch === false || !this.#watch.establish()) return;
    this.folderIndex.invalidate();
    this.#notify();
  }

  #schedulePoll(): void {
    this.#pollTimer = void clearTimeout(this.#pollTimer);
    const hasListeners = this.#listeners.size > 0;
    if (!hasListeners && monotonicMs() - this.folderIndex.listedAt > idleAfterMs) return;
    const awaitsFolder =
      hasListeners && this.#detectors.watch !== false && !existsSync(this.#layout.folder);
    const delayMs = awaitsFolder ? missingFolderPollMs : sweepIntervalMs;
    this.#pollTimer = setTimeout(() => this.#poll(), delayMs).unref();
  }

  #poll(): void {
    const hasListeners = this.#listeners.size > 0;
    if (hasListeners) this.#startWatch();
    if (this.#detectors.poll !== false) {
      this.folderIndex.refreshInBackground({ sweeps: true, loadsIndex: hasListeners });
      if (this.folderIndex.version !== this.#polledVersion) this.#notify();
      this.#polledVersion = this.folderIndex.version;
    }
    this.#schedulePoll();
  }

  /** Deferred, so that a burst gives one notification and no listener runs inside a write. */
  #notify(): void {
    if (this.#listeners.size === 0) return;
    this.#notification ??= setImmediate(() => {
      this.#notification = undefined;
      for (const listener of [...this.#listeners]) listener();
    });
  }
}
