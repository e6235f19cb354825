import { setTimeout as delay } from "node:timers/promises";
import { livenessOf, type ProcessId, pidOf } from "@tasks/process";
import { markerPattern } from "./marker.js";
import { listProcesses, type ProcessRow } from "./process-table.js";

export const termGraceMs = 2000;
export const killGraceMs = 5000;
/** No machine goes through all of its pids in this time. */
const recentMs = 250;

export interface Ending {
  /** How many processes there were. */
  count: number;
  survivors: number[];
}

/**
 * Every process of one run. A process belongs if it is in the root's session, carries the run's
 * marker, writes to the run's pipe, or descends from one that does. Each test alone can be escaped.
 */
export class ProcessTree {
  readonly #marker: RegExp;
  readonly #pipeSuffix: string;
  readonly #members = new Set<string>();
  readonly #strangers = new Set<string>();
  #session: number | undefined;
  #notBefore = 0;
  #spawnedAt = Number.NEGATIVE_INFINITY;

  constructor(id: string) {
    this.#marker = markerPattern(id);
    this.#pipeSuffix = `/${id}/pipe`;
  }

  /** The root must lead its own session. */
  setRoot(root: ProcessId, isJustSpawned: boolean): void {
    this.#notBefore = Number(root.split(".")[1]) || 0;
    if (isJustSpawned) this.#spawnedAt = performance.now();
    // The pid of a root that died unwatched may by now name someone else's session.
    if (isJustSpawned || livenessOf(root) === "alive") this.#session = pidOf(root);
  }

  find(): ProcessRow[] {
    const isRecent = performance.now() - this.#spawnedAt < recentMs;
    const rows = listProcesses(isRecent ? this.#session : undefined).filter(
      (row) => row.started >= this.#notBefore && row.pid !== process.pid,
    );
    const isPidReused = (row: ProcessRow): boolean =>
      row.pid === this.#session && row.started !== this.#notBefore;
    if (rows.some(isPidReused)) this.#session = undefined;

    const found = new Set(rows.filter((row) => this.#belongs(row)));
    for (const member of found) {
      this.#members.add(keyOf(member));
      for (const row of rows) if (row.parent === member.pid) found.add(row);
    }
    return [...found];
  }

  /** Freezes every process, and those that they fork meanwhile. */
  pause(): void {
    const frozen = new Set<number>();
    for (let before = -1; frozen.size > before; ) {
      before = frozen.size;
      for (const { pid } of this.find()) if (send(pid, "SIGSTOP")) frozen.add(pid);
    }
  }

  resume(): void {
    // Children first: a parent that woke to find its child stopped might act on that.
    for (const { pid } of this.find().reverse()) send(pid, "SIGCONT");
  }

  /** TERM, then KILL for whatever is left after the grace. Resolves when none is left. */
  async end(): Promise<Ending> {
    const began = performance.now();
    const seen = new Set<number>();
    // With each one's program: a signal that lands between fork and exec can be lost.
    const asked = new Map<number, string>();
    for (let pauseMs = 1; ; pauseMs = Math.min(pauseMs * 2, 50)) {
      // A process that forks and exits during one look is missed, but its child is in the next.
      let rows = this.find();
      if (rows.length === 0) rows = this.find();
      const pids = new Set(rows.map((row) => row.pid));
      const elapsedMs = performance.now() - began;
      if (pids.size === 0 || elapsedMs > termGraceMs + killGraceMs) {
        return { count: seen.size, survivors: [...pids] };
      }
      const isFirstLook = seen.size === 0;
      for (const { pid, parent, name } of rows) {
        seen.add(pid);
        // What a process starts after TERM is how it clears up, and has the same grace.
        const isClearingUp =
          !isFirstLook && !asked.has(pid) && pids.has(parent) && parent !== this.#session;
        if (elapsedMs >= termGraceMs) send(pid, "SIGKILL");
        else if (!isClearingUp && asked.get(pid) !== name) {
          asked.set(pid, name);
          if (send(pid, "SIGTERM")) send(pid, "SIGCONT");
        }
      }
      await delay(pauseMs);
    }
  }

  #belongs(row: ProcessRow): boolean {
    const key = keyOf(row);
    if (row.leader === this.#session || this.#members.has(key)) return true;
    if (this.#strangers.has(key)) return false;
    const environment = row.environment();
    if (this.#marker.test(environment)) return true;
    if (row.outputs().some((file) => file.endsWith(this.#pipeSuffix))) return true;
    // An environment also reads as empty in the middle of an exec.
    if (environment !== "") this.#strangers.add(key);
    return false;
  }
}

function keyOf({ pid, started }: ProcessRow): string {
  return `${pid}.${started}`;
}

function send(pid: number, signal: NodeJS.Signals): boolean {
  try {
    return process.kill(pid, signal);
  } catch {
    // It has just exited, or it is another user's and will be reported as a survivor.
    return false;
  }
}
