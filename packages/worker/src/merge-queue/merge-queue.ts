import type { Landing } from "@tasks/git";
import type { QueueEvent } from "../job/events.js";
import type { Failure } from "../job/job.js";
import {
  type Action,
  type Build,
  type Entry,
  growWindow,
  planNextAction,
  shrinkWindow,
  type Window,
} from "./plan.js";

/** The result of merging one piece of work onto a commit. */
export type Merge =
  | { kind: "merged"; commit: string; landing?: Landing; skipsCheck?: boolean }
  | Extract<QueueEvent, { kind: "conflicted" | "blockers_missing" }>;

/** All that the queue needs of git and processes. */
export interface QueueBackend<Work> {
  getTip(): Promise<string>;
  merge(work: Work, onto: string): Promise<Merge>;
  /** Resolves with the failure, if there is one, once the check's processes have ended. */
  check(works: Work[], commit: string, signal: AbortSignal): Promise<Failure | undefined>;
  /** Called when the check has passed. An event takes the work out of the queue. */
  beforeLand(work: Work, commit: string, onto: string): Promise<QueueEvent | undefined>;
  /** Compare-and-swap on the branch. A failure means that the commit itself was refused. */
  advance(from: string, to: string): Promise<boolean | Failure>;
}

export interface Submission<Work> extends Pick<Entry, "batchKey" | "isDryRun"> {
  work: Work;
  /** Withdraws it, unless it is already landing. */
  signal: AbortSignal;
}

interface Item<Work> extends Entry, Submission<Work> {
  /** Its merge onto those ahead of it. */
  merge?: Merge;
  /** Thrown by a step that was about this entry, so that the others can go on. */
  error?: { cause: unknown };
  resolve(event: QueueEvent): void;
  reject(error: unknown): void;
}

interface Run<Work> extends Build<Item<Work>> {
  onto: string;
  commit: string;
  abort: AbortController;
  failure?: Failure;
}

/**
 * Lands work in order, and only on a commit that has passed its check. Each entry is checked as
 * merged onto those ahead of it, so that checks run in parallel, as in Zuul's gating.
 */
export class MergeQueue<Work> {
  readonly #backend: QueueBackend<Work>;
  readonly #batchSize: number;
  readonly #running = new Map<Run<Work>, Promise<void>>();
  #entries: Item<Work>[] = [];
  #builds: Run<Work>[] = [];
  #window: Window;
  #failuresInARow: number | undefined;
  #isBusy = false;

  constructor(backend: QueueBackend<Work>, checkJobs: number, batchSize: number) {
    this.#backend = backend;
    this.#batchSize = batchSize;
    this.#window = { size: checkJobs, max: checkJobs, streak: 0 };
  }

  /** Whether the check has shown that it can pass: it has, and not failed three times in a row since. */
  get isHealthy(): boolean {
    return this.#failuresInARow !== undefined && this.#failuresInARow < 3;
  }

  /** How many entries it holds. */
  get size(): number {
    return this.#entries.length;
  }

  /** Resolves when the work has landed or left the queue. Rejects if git or the store fails. */
  submit(submission: Submission<Work>): Promise<QueueEvent> {
    const wake = (): void => void this.#process();
    submission.signal.addEventListener("abort", wake);
    return new Promise<QueueEvent>((resolve, reject) => {
      this.#entries.push({ ...submission, maxBatch: this.#batchSize, resolve, reject });
      wake();
    }).finally(() => submission.signal.removeEventListener("abort", wake));
  }

  /** Resolves when no check is running. */
  async whenIdle(): Promise<void> {
    await Promise.all(this.#running.values());
  }

  /** Takes one action at a time, until the plan says to wait. */
  async #process(): Promise<void> {
    if (this.#isBusy) return;
    this.#isBusy = true;
    for (;;) {
      try {
        const ended = this.#entries.find(({ signal, error }) => error || signal.aborted);
        if (ended) {
          if (ended.error) ended.reject(ended.error.cause);
          this.#drop(ended, { kind: "skipped" });
          continue;
        }
        const [entries, builds, window] = [this.#entries, this.#builds, this.#window.size];
        const action = planNextAction({ entries, builds, window, running: this.#running.size });
        if (!action) break;
        await this.#perform(action);
      } catch (error) {
        this.#cancelFrom(0);
        for (const entry of this.#entries.splice(0)) entry.reject(error);
      }
    }
    this.#isBusy = false;
  }

  async #perform(action: Action<Item<Work>, Run<Work>>): Promise<void> {
    if (action.kind === "start") return this.#start(action.entries);
    if (action.kind === "return")
      return this.#finish(action.entry, action.entry.merge as QueueEvent);
    const { kind, build } = action;
    if (kind === "land") return this.#land(build);
    // Nothing is built on a dry run, so the builds behind one can go on.
    if (kind === "reject" && build.entries[0]?.isDryRun) this.#builds.shift();
    else this.#cancelFrom(this.#builds.indexOf(build));
    for (const entry of build.entries) {
      if (kind === "bisect") entry.maxBatch = Math.ceil(build.entries.length / 2);
      if (kind === "rerun_alone") entry.mustRunAlone = true;
      if (kind === "reject") await this.#reject(entry, build);
    }
  }

  async #start(candidates: Item<Work>[]): Promise<void> {
    const ahead = this.#builds.findLast((build) => !build.entries[0]?.isDryRun);
    const onto = ahead?.commit ?? (await this.#backend.getTip());
    let commit = onto;
    for (const entry of candidates) {
      const merge = await this.#backend.merge(entry.work, commit).catch((cause: unknown) => {
        entry.error = { cause };
      });
      if (!merge) return this.#cancelFrom(this.#builds.length);
      entry.merge = merge.kind === "conflicted" ? { onto: commit, ...merge } : merge;
      if (entry.merge.kind === "merged") commit = entry.merge.commit;
      else entry.hasConflict = true;
    }
    const entries = candidates.filter(({ hasConflict }) => !hasConflict);
    if (entries.length === 0) return;

    const overlapped = this.#running.size > 0;
    const build: Run<Work> = {
      entries,
      onto,
      commit,
      overlapped,
      status: "running",
      abort: new AbortController(),
    };
    for (const other of this.#running.keys()) other.overlapped = true;
    this.#builds.push(build);
    // Deferred, so that a build with no check is in the map before it takes itself out.
    this.#running.set(build, Promise.resolve(build).then(this.#check));
  }

  readonly #check = async (build: Run<Work>): Promise<void> => {
    const { entries, commit, abort } = build;
    try {
      const works = entries.map(({ work }) => work);
      const isSkipped = entries.every(({ merge }) => merge?.kind === "merged" && merge.skipsCheck);
      build.failure = isSkipped
        ? undefined
        : await this.#backend.check(works, commit, abort.signal);
      build.status = build.failure ? "failed" : "passed";
    } catch (cause) {
      if (!abort.signal.aborted) for (const entry of entries) entry.error = { cause };
    }
    this.#running.delete(build);
    void this.#process();
  };

  async #land(build: Run<Work>): Promise<void> {
    const { entries, onto, commit } = build;
    const isDryRun = entries.some((entry) => entry.isDryRun);
    for (const entry of entries) {
      const refusal = await this.#backend
        .beforeLand(entry.work, commit, onto)
        .catch((cause: unknown) => {
          entry.error = { cause };
        });
      if (entry.error) return;
      if (refusal) return this.#drop(entry, refusal);
    }
    const advanced = isDryRun || (await this.#backend.advance(onto, commit));
    // If another worker has moved the branch, nothing that was checked here may land.
    if (advanced === false) return this.#cancelFrom(0);
    if (advanced !== true) {
      Object.assign(build, { status: "failed", failure: advanced, overlapped: false });
      return;
    }

    this.#builds.shift();
    this.#failuresInARow = 0;
    this.#window = (entries[0]?.mustRunAlone ? shrinkWindow : growWindow)(this.#window);
    for (const entry of entries) {
      const { commit, landing } = entry.merge as Extract<Merge, { kind: "merged" }>;
      this.#finish(entry, isDryRun ? { kind: "passed" } : { kind: "landed", commit, landing });
    }
  }

  async #reject(entry: Item<Work>, { onto, failure }: Run<Work>): Promise<void> {
    // The failure may be due to work that another worker has since replaced.
    if ((await this.#backend.getTip()) !== onto) return this.#cancelFrom(0);
    if (this.#failuresInARow !== undefined) this.#failuresInARow++;
    this.#finish(entry, { kind: "failed", failure: failure as Failure, onto });
  }

  /** Takes an entry out, and cancels the builds that include its work. */
  #drop(entry: Item<Work>, event: QueueEvent): void {
    const at = this.#builds.findIndex(({ entries }) => entries.includes(entry));
    if (at >= 0) this.#cancelFrom(at);
    this.#finish(entry, event);
  }

  #finish(entry: Item<Work>, event: QueueEvent): void {
    this.#entries = this.#entries.filter((other) => other !== entry);
    entry.resolve(event);
  }

  #cancelFrom(index: number): void {
    for (const build of this.#builds.splice(index)) build.abort.abort();
    // An entry that is still ahead of a build keeps its place, and what it conflicts with.
    const lastBuilt = this.#builds.at(-1)?.entries.at(-1);
    const firstFree = lastBuilt ? this.#entries.indexOf(lastBuilt) + 1 : 0;
    for (const entry of this.#entries.slice(firstFree)) entry.hasConflict = false;
  }
}
