import { getErrorCode } from "@tasks/process/child";
import { isFinal, type TaskState } from "../base/state.js";
import type { RunFolder } from "../storage/run-folder.js";

const debounceMs = 200;

/** Saves a hosted run's record, and retries when a write fails. */
export class RecordWriter {
  /** Resolves after the first attempt to save the final record, so a full disk blocks no caller. */
  readonly closed: Promise<void>;
  readonly #folder: RunFolder;
  readonly #current: () => TaskState;
  #timer: NodeJS.Timeout | undefined;
  #close: () => void = () => {};

  constructor(folder: RunFolder, current: () => TaskState) {
    this.#folder = folder;
    this.#current = current;
    this.closed = new Promise((resolve) => {
      this.#close = resolve;
    });
  }

  save(when: "now" | "soon"): void {
    if (when === "soon") {
      this.#timer ??= setTimeout(() => this.save("now"), debounceMs).unref();
      return;
    }
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const run = this.#current();
    try {
      if (isFinal(run.status)) this.#folder.end(run);
      else this.#folder.save(run);
    } catch (error) {
      // There is no point in retrying if the folder was deleted.
      if (getErrorCode(error) !== "ENOENT") this.save("soon");
    }
    if (isFinal(run.status)) this.#close();
  }
}
