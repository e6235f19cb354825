import type { TaskId } from "../model/ids.js";
import type { Entry } from "../model/task.js";
import type { Layout } from "./layout.js";
import { isSameFile, type TaskFile, toEntry } from "./task-files.js";

/** The cache is emptied when its files hold more text than this. */
const maxCharacters = 16_000_000;

/**
 * Decodes a task's file only if its text has changed. Operations read the same blockers again and
 * again, and the history, an event and a sweep each report the same change.
 */
export class DecodeCache {
  readonly #layout: Layout;
  readonly #decoded = new Map<TaskId, { file: TaskFile; entry?: Entry }>();
  #characters = 0;

  constructor(layout: Layout) {
    this.#layout = layout;
  }

  toEntry(id: TaskId, file: TaskFile | undefined): Entry | undefined {
    const known = this.#decoded.get(id);
    if (known && isSameFile(known.file, file)) return known.entry;
    const entry = toEntry(this.#layout, id, file);
    if (file?.text === undefined) return entry;
    this.#characters += file.text.length - (known?.file.text?.length ?? 0);
    this.#decoded.set(id, { file, entry });
    if (this.#characters > maxCharacters) {
      this.#decoded.clear();
      this.#characters = 0;
    }
    return entry;
  }
}
