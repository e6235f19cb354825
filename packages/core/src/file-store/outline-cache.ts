import {
  existsSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import path from "node:path";
import type { TaskId } from "../model/ids.js";
import type { Entry } from "../model/task.js";
import { privateFile, uniqueToken } from "./disk.js";
import type { Layout } from "./layout.js";
import { type Outline, outlineOf } from "./outline.js";

/** Reading fewer files than this costs less than keeping the cache. */
export const worthCaching = 300;

type Row = [changedMs: number, outline: Outline];

const mayBeMissing = { throwIfNoEntry: false } as const;

/**
 * Spares a one-shot command from opening every file of a long list. An outline counts only while
 * its file's ctime is the same, so the cache is never wrong, and it can be deleted at any time.
 */
export class OutlineCache {
  readonly #layout: Layout;
  readonly #startedAt = Date.now();
  readonly #stored: Record<TaskId, Row | undefined>;
  readonly #kept: Record<TaskId, Row> = {};
  #added = 0;

  constructor(layout: Layout) {
    this.#layout = layout;
    try {
      this.#stored = JSON.parse(readFileSync(layout.outlines, "utf8")) ?? {};
    } catch {
      this.#stored = {};
    }
  }

  /** The task's outline or, when its file has changed, what `read` gives. */
  recall(id: TaskId, read: (id: TaskId) => Entry | undefined): Outline | Entry | undefined {
    // Before the read, so that a write in between is seen as a change next time.
    const changedMs = statSync(this.#layout.task(id), mayBeMissing)?.ctimeMs;
    const row = this.#stored[id];
    if (row && row[0] === changedMs) {
      this.#kept[id] = row;
      return row[1];
    }
    const entry = read(id);
    const outline = outlineOf(entry);
    if (outline && changedMs !== undefined && this.#isSettled(changedMs)) {
      this.#kept[id] = [changedMs, outline];
      this.#added++;
    }
    return entry;
  }

  /** Writes the cache if that would save enough. A reader needs no write access, so it may fail. */
  save(): void {
    if (this.#added < worthCaching) return;
    const temporary = path.join(this.#layout.staging, uniqueToken());
    try {
      mkdirSync(this.#layout.staging, { recursive: true, mode: 0o700 });
      writeFileSync(temporary, JSON.stringify(this.#kept), { mode: privateFile });
      renameSync(temporary, this.#layout.outlines);
    } catch {
      if (existsSync(temporary)) rmSync(temporary);
    }
  }

  /** A second write within one tick of the file system's clock would leave the time as it is. */
  #isSettled(changedMs: number): boolean {
    return this.#startedAt - changedMs > (changedMs % 1000 === 0 ? 2000 : 50);
  }
}
