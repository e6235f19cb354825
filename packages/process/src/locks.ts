import { mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { currentProcess, livenessOf } from "./identity.js";

/**
 * Named locks between the processes of one machine. Each holder creates a file and then looks for
 * others, so at least one of two racers sees the other. A dead process holds nothing.
 */
export class Locks {
  readonly #folder: string;
  readonly #holder = `${randomName()}~${encodeURIComponent(currentProcess())}`;
  readonly #held = new Set<string>();

  constructor(folder: string) {
    this.#folder = folder;
    mkdirSync(folder, { recursive: true, mode: 0o700 });
  }

  /** Takes an exclusive lock, or returns false. */
  tryLock(name: string): boolean {
    if (this.#held.has(name)) return false;
    this.share(name);
    if (!this.isHeldByOthers(name)) return true;
    this.unlock(name);
    return false;
  }

  /** Holds a name whoever else does. */
  share(name: string): void {
    writeFileSync(path.join(this.#folder, `${name}~${this.#holder}`), "");
    this.#held.add(name);
  }

  unlock(name: string): void {
    rmSync(path.join(this.#folder, `${name}~${this.#holder}`), { force: true });
    this.#held.delete(name);
  }

  /** Whether another instance holds the name, or a name that starts with it and a dot. */
  isHeldByOthers(name: string): boolean {
    return readdirSync(this.#folder).some((file) => {
      const [held = "", token, process = ""] = file.split("~");
      const isMatch = held === name || held.startsWith(`${name}.`);
      if (!isMatch || `${token}~${process}` === this.#holder) return false;
      const liveness = livenessOf(decodeURIComponent(process));
      if (liveness === "dead") rmSync(path.join(this.#folder, file), { force: true });
      // A holder in another container may be long gone, and must not block this one for ever.
      return liveness === "alive";
    });
  }
}

function randomName(): string {
  return Math.random().toString(36).slice(2, 10).padEnd(8, "0");
}
