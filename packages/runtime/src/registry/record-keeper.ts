import type { RunFolder } from "../disk/run-folder.js";
import { systemCodeOf } from "../errors.js";
import { isFinal, type TaskState } from "../state.js";

const soonMs = 200;

/** Keeps a hosted run's record on disk up to date, and tries again when the disk refuses. */
export class RecordKeeper {
  /** Resolves after the first attempt to record the end, so a full disk holds nobody up. */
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
      this.#timer ??= setTimeout(() => this.save("now"), soonMs).unref();
      return;
    }
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const run = this.#current();
    try {
      if (isFinal(run.status)) this.#folder.end(run);
      else this.#folder.save(run);
    } catch (error) {
      // A folder that was deleted is not coming back.
      if (systemCodeOf(error) !== "ENOENT") this.save("soon");
    }
    if (isFinal(run.status)) this.#close();
  }
}
