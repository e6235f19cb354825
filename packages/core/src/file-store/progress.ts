import path from "node:path";
import { monotonicMs } from "../time.js";
import { readText, removeFile, writePrivateFile } from "./disk.js";
import type { Layout } from "./layout.js";

const reportIntervalMs = 250;
const minTasks = 128;

/** Tells waiting writers how far a long change has got, so that they do not give up on it. */
export class ProgressFile {
  readonly #file: string;
  #writtenAt?: number;

  constructor(layout: Layout, token: string) {
    this.#file = getProgressPath(layout, token);
  }

  report(step: "read" | "written" | "moved into place", done: number, total: number): void {
    if (done < minTasks || monotonicMs() - (this.#writtenAt ?? -Infinity) < reportIntervalMs)
      return;
    this.#writtenAt = monotonicMs();
    ignoreFailure(() => writePrivateFile(this.#file, `${done} of ${total} tasks ${step}`));
  }

  remove(): void {
    if (this.#writtenAt !== undefined) ignoreFailure(() => removeFile(this.#file));
  }
}

/** The last report of the lock holder with this token, if it has made one. */
export function readProgress(layout: Layout, token: string): string | undefined {
  return readText(getProgressPath(layout, token)) || undefined;
}

/** It is named like a staged file, so whoever breaks a dead holder's lock removes it. */
function getProgressPath(layout: Layout, token: string): string {
  return path.join(layout.staging, `${token}.progress`);
}

function ignoreFailure(write: () => void): void {
  try {
    write();
  } catch {
    // A progress report is not worth failing the change for.
  }
}
