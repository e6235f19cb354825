import { existsSync } from "node:fs";
import { FolderWatch } from "./folder-watch.js";
import type { Layout } from "./layout.js";
import { Mirror, sweepIntervalMs } from "./mirror.js";

/** The three ways in which subscribers learn of a change. Each is on unless set to false. */
export interface Detectors {
  /** A commit made through this store. */
  signal?: boolean;
  /** `fs.watch` on the folder. */
  watch?: boolean;
  /** A comparison of file times every five seconds. */
  poll?: boolean;
}

/** A folder that is not there cannot be watched, so its arrival is looked for this often. */
const arrivalCheckMs = 50;

/** Keeps the mirror informed, and tells subscribers of changes. It keeps no process alive. */
export class ChangeFeed {
  readonly mirror: Mirror;
  readonly #layout: Layout;
  readonly #detectors: Detectors;
  readonly #watch: FolderWatch;
  readonly #listeners = new Set<() => void>();
  #timer?: NodeJS.Timeout;
  #announcement?: NodeJS.Immediate;

  constructor(layout: Layout, detectors: Detectors, oneShot: boolean) {
    this.#layout = layout;
    this.#detectors = detectors;
    // Closing a watch can take longer than all the rest of a short command.
    this.mirror = new Mirror(layout, oneShot, {
      start: () => oneShot || this.#watch.isEstablished || this.#startWatch(),
      hasMissedNothing: () => this.#watch.hasMissedNothing(),
    });
    this.#watch = new FolderWatch(layout, (id) => {
      this.mirror.invalidate(id);
      if (id === undefined) this.#schedulePoll();
      this.#announce();
    });
  }

  subscribe(listener: () => void): () => void {
    const subscription = (): void => listener();
    this.#listeners.add(subscription);
    this.#startWatch();
    if (this.#listeners.size === 1) this.#schedulePoll();
    return () => {
      this.#listeners.delete(subscription);
      if (this.#listeners.size === 0) clearTimeout(this.#timer);
    };
  }

  aboutToLock(): void {
    this.#watch.expectOwnEvent();
  }

  committed(): void {
    if (this.#detectors.signal !== false) this.#announce();
  }

  close(): void {
    this.#listeners.clear();
    clearTimeout(this.#timer);
    this.#watch.close();
  }

  #startWatch(): boolean {
    const hasStarted = this.#detectors.watch !== false && this.#watch.establish();
    if (hasStarted) {
      this.mirror.invalidate();
      this.#announce();
    }
    return hasStarted;
  }

  #schedulePoll(): void {
    clearTimeout(this.#timer);
    if (this.#listeners.size === 0) return;
    const awaitsFolder = this.#detectors.watch !== false && !existsSync(this.#layout.folder);
    const delay = awaitsFolder ? arrivalCheckMs : sweepIntervalMs;
    this.#timer = setTimeout(() => this.#poll(), delay).unref();
  }

  #poll(): void {
    this.#startWatch();
    const isQuiet = this.#watch.isEstablished && this.mirror.isFinished();
    if (this.#detectors.poll !== false && !isQuiet && this.mirror.mayHaveChanged())
      this.#announce();
    this.#schedulePoll();
  }

  /** On a later turn, so that a burst is told once and no listener runs inside a write. */
  #announce(): void {
    if (this.#listeners.size === 0) return;
    this.#announcement ??= setImmediate(() => {
      this.#announcement = undefined;
      for (const listener of [...this.#listeners]) listener();
    });
  }
}
