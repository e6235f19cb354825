import path from "node:path";
import { currentProcess } from "@tasks/process";
import type { WorkerContext } from "./context.js";
import { getMessage } from "./errors.js";
import type { WorkEvent } from "./events.js";
import { stopOrphanedRuns } from "./executors/runs.js";
import { listOldWorktrees, migrateOldWorktree, type OldWorktree } from "./git/old-worktrees.js";
import { openIsolation } from "./git/open-isolation.js";
import { sweepWorkspaces } from "./git/sweep.js";
import { Locks } from "./lock.js";
import { type CheckedOptions, checkOptions, getProfile, type WorkOptions } from "./options.js";
import { Notifier } from "./person/notifier.js";
import { findReachedCap } from "./policies/budget.js";
import { AgentStatus } from "./scheduling/agent-status.js";
import { Dispatcher } from "./scheduling/dispatcher.js";
import { Scheduler } from "./scheduling/scheduler.js";
import { Semaphore } from "./scheduling/slots.js";
import { summarize } from "./summarize.js";
import type { WorkSummary } from "./summary.js";
import { saveWorkerStatus, type WorkerStatus } from "./worker-status.js";

/** The status file is for people to read, so it need not follow every event. */
const saveStatusAfterMs = 200;

/** A handle on one worker. */
export class Worker {
  readonly #options: CheckedOptions;
  readonly #listeners = new Set<(event: WorkEvent) => void>();
  readonly #stopping = new AbortController();
  readonly #agents: AgentStatus;
  readonly #notifier: Notifier;
  /** Notices wait here until the `started` event has gone out. */
  #earlyNotices: string[] | undefined = [];
  #status: WorkerStatus;
  #saveTimer: NodeJS.Timeout | undefined;
  #scheduler: Scheduler | undefined;
  #isDraining = false;
  #ended: Promise<WorkSummary> | undefined;

  /** Use `createWorker`. */
  constructor(given: WorkOptions) {
    const options = checkOptions(given);
    const { list, clock, budgetUsd, maxTokens, remote, prepare, commandLine, onEvent } = options;
    this.#options = options;
    this.#agents = new AgentStatus(clock, this.#emit);
    this.#notifier = new Notifier(options, this.#notice);
    this.#status = {
      name: list.agent,
      process: currentProcess(),
      state: "waiting",
      startedAt: Date.now(),
      repository: options.cwd,

      active: [],
      usage: this.#agents.usage,
      warnings: [],
      budgetUsd,
      maxTokens,
      remote,
      checks: Object.fromEntries(
        ["", ...Object.keys(options.profiles ?? {})].map((name) => [
          name,
          getProfile(options, name)?.check,
        ]),
      ),
      prepare,
      commandLine,
    };
    if (onEvent) this.subscribe(onEvent);
  }

  /** Resolves when nothing is left. It rejects only before a task is claimed. */
  start(): Promise<WorkSummary> {
    const { signal } = this.#options;
    const interrupt = (): void => this.#interrupt();
    if (signal?.aborted) interrupt();
    signal?.addEventListener("abort", interrupt);
    this.#ended ??= this.#run();
    return this.#ended.finally(() => signal?.removeEventListener("abort", interrupt));
  }

  /** Takes no more tasks, and resolves when those in hand have finished. */
  drain(): Promise<WorkSummary> {
    this.#isDraining = true;
    this.#scheduler?.drain();
    return this.start();
  }

  /** Stops the runs, saves their work and releases their tasks. */
  stop(): Promise<WorkSummary> {
    this.#interrupt();
    return this.start();
  }

  /** The same object until something changes, as React's `useSyncExternalStore` needs. */
  readonly getSnapshot = (): WorkerStatus => this.#status;

  /** Returns the function that ends the subscription. */
  readonly subscribe = (listener: (event: WorkEvent) => void): (() => void) => {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  };

  async #run(): Promise<WorkSummary> {
    const { list, runtime, label, concurrency, clock } = this.#options;
    const began = clock.now();
    // The list is the judge of what a label may be.
    await list.ready({ label, limit: 0 });
    const locks = new Locks(path.join(runtime.dir, "locks"));
    const { repository, isolation } = await openIsolation(
      this.#options,
      locks,
      this.#stopping.signal,
      this.#notice,
    );
    const worker = this.#createContext({
      locks,
      isolation,
      root: repository?.root ?? this.#options.cwd,
    });
    const dispatcher = new Dispatcher(worker, repository, await this.#recover(worker));
    const scheduler = new Scheduler(worker, dispatcher);
    const forecast = await scheduler.picker.ready.refresh();
    this.#scheduler = scheduler;
    if (this.#stopping.signal.aborted) scheduler.interrupt();
    if (this.#isDraining) scheduler.drain();

    const branch = isolation?.branch.name;
    this.#status = {
      ...this.#status,
      name: scheduler.picker.names.base,
      repository: worker.root,
      branch,
    };
    this.#emit({
      kind: "started",
      list: list.settings.list,
      total: forecast.attainable.length,
      concurrency,
      branch,
    });
    for (const message of this.#earlyNotices?.splice(0) ?? [])
      this.#emit({ kind: "notice", message });
    this.#earlyNotices = undefined;
    this.#saveStatus();

    await scheduler.run(forecast);
    await Promise.allSettled(
      scheduler.results.systemicFailureIds.map((id) => list.update(id, { hold: "" })),
    );
    await this.#cleanUp(worker).catch((error: unknown) => this.#notice(getMessage(error)));
    const summary = {
      ...(await summarize(worker, scheduler, dispatcher)),
      warnings: this.#status.warnings,
      durationMs: Math.round(clock.now() - began),
    };
    this.#status = {
      ...this.#status,
      state: "finished",
      active: [],
      pausedUntil: undefined,
      endedAt: Date.now(),
      stopped: summary.stopped,
    };
    this.#saveStatus();
    await this.#notifier.finish(summary);
    return summary;
  }

  #createContext(parts: Pick<WorkerContext, "locks" | "isolation" | "root">): WorkerContext {
    const options = this.#options;
    return {
      ...parts,
      options,
      clock: options.clock,
      agents: this.#agents,
      emit: this.#emit,
      slots: new Semaphore(options.concurrency),
      time: { agentsMs: 0, checksMs: 0, queuedMs: 0, waitingMs: 0, setupMs: 0 },
      warn: (message) => {
        this.#status = {
          ...this.#status,
          warnings: [...this.#status.warnings, message].slice(-50),
        };
        this.#notice(message);
      },
      getTurnLimit: () => {
        const cap = findReachedCap(this.#agents.usage, options);
        return cap && `The worker reached ${cap}`;
      },
    };
  }

  /** Deals with what dead workers left. Returns the old worktrees of tasks that are still to be done. */
  async #recover({ isolation, warn }: WorkerContext): Promise<OldWorktree[]> {
    const { list, runtime, unhold = [] } = this.#options;
    for (const id of unhold) await list.update(id, { hold: "" });
    for (const { id, description } of await stopOrphanedRuns(runtime)) {
      this.#notice(`Ended run ${id} (${description}), whose worker had died.`);
    }
    if (!isolation) return [];
    const unfinished: OldWorktree[] = [];
    for (const old of listOldWorktrees(runtime.dir, isolation.branch.name)) {
      const task = await list.get(old.taskId);
      if (task && task.status !== "completed" && !task.archived) unfinished.push(old);
      else await migrateOldWorktree(old, isolation.branch, warn);
    }
    return unfinished;
  }

  async #cleanUp({ isolation, warn }: WorkerContext): Promise<void> {
    if (!isolation) return;
    await isolation.queue.whenIdle();
    await isolation.pool.close();
    await sweepWorkspaces(this.#options.list, isolation.branch, isolation.pool, warn);
  }

  #interrupt(): void {
    this.#stopping.abort();
    this.#scheduler?.interrupt();
  }

  readonly #notice = (message: string): void => {
    if (this.#earlyNotices) this.#earlyNotices.push(message);
    else this.#emit({ kind: "notice", message });
  };

  readonly #emit = (event: WorkEvent): void => {
    if (this.#status.state !== "finished") {
      const active = [...(this.#scheduler?.jobs.keys() ?? [])].map(({ task }) => task.id);
      const pausedUntil = this.#agents.getPausedUntil();
      const state = pausedUntil ? "paused" : event.kind === "waiting" ? "waiting" : "working";
      this.#status = { ...this.#status, state, active, pausedUntil, usage: this.#agents.usage };
      this.#saveTimer ??= setTimeout(() => this.#saveStatus(), saveStatusAfterMs).unref();
    }
    this.#notifier.onEvent(event);
    for (const listener of this.#listeners) {
      try {
        listener(event);
      } catch (error) {
        process.emitWarning(error as Error);
      }
    }
  };

  #saveStatus(): void {
    clearTimeout(this.#saveTimer);
    this.#saveTimer = undefined;
    try {
      saveWorkerStatus(this.#options.runtime.dir, this.#status);
    } catch (error) {
      process.emitWarning(error as Error);
    }
  }
}

/** Checks the options and returns a worker that has not started. Throws a `WorkError` for a bad one. */
export function createWorker(options: WorkOptions): Worker {
  return new Worker(options);
}
