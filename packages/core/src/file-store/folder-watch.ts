import { type FSWatcher, statSync, watch } from "node:fs";
import path from "node:path";
import type { TaskId } from "../model/ids.js";
import { type Layout, parseTaskFileName } from "./layout.js";

/** Linux silently drops events once 16,384 are queued, so a burst this large triggers a sweep. */
const floodEvents = 4096;

/** Reports the task files that change in a list's folder. It keeps no process alive. */
export class FolderWatch {
  readonly #layout: Layout;
  /** Undefined means that any task may have changed. */
  readonly #onChange: (id: TaskId | undefined) => void;
  #watcher?: FSWatcher;
  #inode?: number;
  #eventsThisTurn = 0;

  constructor(layout: Layout, onChange: (id: TaskId | undefined) => void) {
    this.#layout = layout;
    this.#onChange = onChange;
  }

  get isEstablished(): boolean {
    return this.#watcher !== undefined;
  }

  /** Starts watching, or starts again if the folder was replaced. True when it has just started. */
  establish(): boolean {
    const { folder } = this.#layout;
    try {
      const inode = statSync(folder, { throwIfNoEntry: false })?.ino;
      if (this.#watcher && inode === this.#inode) return false;
      this.close();
      if (inode === undefined) return false;
      this.#inode = inode;
      this.#watcher = watch(folder, { persistent: false }, (_, name) => this.#onEvent(name));
      this.#watcher.on("error", () => this.#onEvent(null));
      return true;
    } catch {
      // Such as a limit on watches. Comparing file times then finds the changes.
      return false;
    }
  }

  close(): void {
    this.#watcher?.close();
    this.#watcher = undefined;
  }

  #onEvent(name: string | null): void {
    if (this.#eventsThisTurn++ === 0) {
      setImmediate(() => {
        this.#eventsThisTurn = 0;
      }).unref();
    }
    if (this.#eventsThisTurn === floodEvents) this.#onChange(undefined);
    if (name?.endsWith(".lock")) return;
    const id = name === null ? undefined : parseTaskFileName(name);
    if (id !== undefined) this.#onChange(id);
    else if (name === null || name === path.basename(this.#layout.folder)) {
      // The folder itself was moved or removed, or the system has lost track.
      this.close();
      this.#onChange(undefined);
    }
  }
}
