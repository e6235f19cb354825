import { livenessOf, type ProcessId, pidOf } from "@tasks/process";
import { backOff } from "../base/time.js";
import { createMarkerPattern } from "./marker.js";
import { listProcesses, type ProcessRow } from "./process-table.js";

export const termGraceMs = 2000;
export const killGraceMs = 5000;
/** Pids cannot wrap all the way around within this time. */
const recentMs = 250;

export interface KillResult {
  /** How many processes there were. */
  count: number;
  survivors: number[];
  /** Orphans that began during the run and may be part of it. They are not signalled. */
  untraceable: number[];
}

/**
 * All the processes of one run: those in the root's session, those with the run's marker in their
 * environment, those that write to the run's pipe, and their descendants. A process can escape any
 * one of these tests, so all are used.
 */
export class ProcessTree {
  readonly #marker: RegExp;
  readonly #pipeSuffix: string;
  readonly #members = new Set<string>();
  readonly #nonMembers = new Set<string>();
  readonly #listProcesses: typeof listProcesses;
  #untraceable: number[] = [];
  #session: number | undefined;
  #notBefore = 0;
  #spawnedAt = Number.NEGATIVE_INFINITY;

  constructor(id: string, list: typeof listProcesses = listProcesses) {
    this.#listProcesses = list;
    this.#marker = createMarkerPattern(id);
    this.#pipeSuffix = `/${id}/pipe`;
  }

  /** The root must lead its own session. */
  setRoot(root: ProcessId, isJustSpawned: boolean): void {
    this.#notBefore = Number(root.split(".")[1]) || 0;
    if (isJustSpawned) this.#spawnedAt = performance.now();
    // If the root died while no host was watching, its pid may now be another session's.
    if (isJustSpawned || livenessOf(root) === "alive") this.#session = pidOf(root);
  }

  find(): ProcessRow[] {
    const isRecent = performance.now() - this.#spawnedAt < recentMs;
    const rows = this.#listProcesses(isRecent ? this.#session : undefined).filter(
      (row) => row.started >= this.#notBefore && row.pid !== process.pid,
    );
    const isPidReused = (row: ProcessRow): boolean =>
      row.pid === this.#session && row.started !== this.#notBefore;
    if (rows.some(isPidReused)) this.#session = undefined;

    const found = new Set(rows.filter((row) => this.#belongs(row)));
    for (const member of found) {
      this.#members.add(getProcessKey(member));
      for (const row of rows) if (row.parent === member.pid) found.add(row);
    }
    this.#untraceable = rows
      .filter((row) => row.isUntraceable && !found.has(row))
      .map(({ pid }) => pid);
    return [...found];
  }

  /** Freezes every process, and those that they fork meanwhile. */
  pause(): void {
    const frozen = new Set<number>();
    for (let before = -1; frozen.size > before; ) {
      before = frozen.size;
      for (const { pid } of this.find()) if (sendSignal(pid, "SIGSTOP")) frozen.add(pid);
    }
  }

  resume(): void {
    // Children first: a parent that woke to find its child stopped might act on that.
    for (const { pid } of this.find().reverse()) sendSignal(pid, "SIGCONT");
  }

  /** Sends TERM, then KILL after the grace period. Resolves when no process is left. */
  async end(): Promise<KillResult> {
    const began = performance.now();
    const seen = new Set<number>();
    // Maps a pid to its program. A signal between fork and exec can be lost, so it is sent again
    // when the program changes.
    const signalled = new Map<number, string>();
    for (let attempt = 0; ; attempt++) {
      // A process that forks and exits during one scan is missed, but the next scan finds its
      // child.
      let rows = this.find();
      if (rows.length === 0) rows = this.find();
      const pids = new Set(rows.map((row) => row.pid));
      const elapsedMs = performance.now() - began;
      if (pids.size === 0 || elapsedMs > termGraceMs + killGraceMs) {
        return { count: seen.size, survivors: [...pids], untraceable: this.#untraceable };
      }
      const isFirstScan = seen.size === 0;
      for (const { pid, parent, name } of rows) {
        seen.add(pid);
        // A child that is started after TERM is probably cleanup, so it gets the grace period too.
        const isCleaningUp =
          !isFirstScan && !signalled.has(pid) && pids.has(parent) && parent !== this.#session;
        if (elapsedMs >= termGraceMs) sendSignal(pid, "SIGKILL");
        else if (!isCleaningUp && signalled.get(pid) !== name) {
          signalled.set(pid, name);
          if (sendSignal(pid, "SIGTERM")) sendSignal(pid, "SIGCONT");
        }
      }
      await backOff(attempt, { firstMs: 1, maxMs: 50 });
    }
  }

  #belongs(row: ProcessRow): boolean {
    const key = getProcessKey(row);
    if (row.leader === this.#session || this.#members.has(key)) return true;
    if (this.#nonMembers.has(key)) return false;
    const environment = row.environment();
    if (this.#marker.test(environment)) return true;
    if (row.outputs().some((file) => file.endsWith(this.#pipeSuffix))) return true;
    // An environment also reads as empty in the middle of an exec.
    if (environment !== "") this.#nonMembers.add(key);
    return false;
  }
}

function getProcessKey({ pid, started }: ProcessRow): string {
  return `${pid}.${started}`;
}

function sendSignal(pid: number, signal: NodeJS.Signals): boolean {
  try {
    return process.kill(pid, signal);
  } catch {
    // It has just exited, or it is another user's and will be reported as a survivor.
    return false;
  }
}
