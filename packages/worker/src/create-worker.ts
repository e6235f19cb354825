import { currentProcess } from "@tasks/process";
import type { Locks } from "@tasks/process/locks";
import { removeAbandonedFolders } from "@tasks/sandbox";
import { createCheckContext } from "./checks/context.js";
import { prunePassedChecks } from "./checks/passed-checks.js";
import { getMessage, WorkError, withWorkErrors } from "./errors.js";
import type { WorkEvent } from "./events.js";
import { getAgentProgram, isAgent } from "./executor.js";
import { Follower } from "./follow/follower.js";
import { type Connection, connectWorker } from "./github/connect.js";
import { refreshPullRequest } from "./github/refresh.js";
import { keepAwake } from "./keep-awake.js";
import { openLocks } from "./landing/workplace.js";
import {
  type CheckedOptions,
  checkOptions,
  getProfile,
  getSandboxOpenings,
  listProfiles,
  toPrepareSteps,
  type WorkOptions,
} from "./options.js";
import { Notifier } from "./report/notifier.js";
import { AgentStatus } from "./runs/agent-status.js";
import { stopOrphanedRuns } from "./runs/run-step.js";
import { getSandboxFolder } from "./runs/sandbox.js";
import { Branches } from "./scheduling/branches.js";
import { onBranch, type WorkerContext } from "./scheduling/context.js";
import { Dispatcher } from "./scheduling/dispatcher.js";
import { sweepOldWorktrees } from "./scheduling/old-worktrees.js";
import { Scheduler } from "./scheduling/scheduler.js";
import { Slots } from "./scheduling/slots.js";
import { summarize } from "./scheduling/summarize.js";
import { sweepWorkspaces } from "./scheduling/sweep.js";
import type { Isolation } from "./steps/context.js";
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
    const { list, clock, budgetUsd, maxTokens, remote, prepare, timeoutMs, commandLine, onEvent } =
      options;
    this.#options = options;
    this.#agents = new AgentStatus(clock, this.#emit, options);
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
      timeoutMs,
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
    this.#ended ??= withWorkErrors(() => this.#run())();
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
    const { list, runtime, label, plan, clock } = this.#options;
    const began = clock.now();
    // The list is the judge of what a label may be.
    await list.ready({ label, limit: 0 });
    if (plan !== undefined && !(await list.get(plan))?.branch)
      throw new WorkError("invalid_input", `plan must name a plan, and #${plan} is none.`, "plan");
    const locks = openLocks(runtime.dir);
    const connection = this.#options.pr
      ? await connectWorker(this.#options, this.#stopping.signal, this.#notice)
      : undefined;
    const worker = await this.#createContext(locks, connection);
    const allowSleep = keepAwake();
    try {
      await this.#recover(worker);
      return await this.#work(worker, began, connection);
    } finally {
      allowSleep();
      worker.branches.close();
    }
  }

  async #work(worker: WorkerContext, began: number, connection?: Connection): Promise<WorkSummary> {
    const { list, concurrency, clock } = this.#options;
    const { root } = worker.shared;
    const isolation = worker.branches.main;
    const scheduler = new Scheduler(worker, new Dispatcher(worker));
    const forecast = await scheduler.picker.ready.refresh();
    this.#scheduler = scheduler;
    if (this.#stopping.signal.aborted) scheduler.interrupt();
    if (this.#isDraining) scheduler.drain();

    const branch = isolation?.branch.name;
    this.#status = {
      ...this.#status,
      name: scheduler.picker.names.base,
      repository: root,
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

    const follower =
      connection && new Follower(worker, connection, scheduler, this.#stopping.signal);
    scheduler.source = follower;
    await follower?.start();
    await scheduler.run(forecast);
    const unpublished = await follower?.finish();
    const isOnlyProblem = unpublished && !scheduler.stopped && !scheduler.results.describeStop();
    if (isOnlyProblem) scheduler.stopped = { reason: "error", message: unpublished };
    const limit = worker.getTurnLimit();
    if (limit && scheduler.stopped?.reason !== "cap") this.#warn(`${limit}.`);
    await Promise.allSettled(
      scheduler.results.systemicFailureIds.map((id) => list.update(id, { hold: "" })),
    );
    await this.#cleanUp(worker.branches.all).catch((error: unknown) =>
      this.#notice(getMessage(error)),
    );
    const summary = {
      ...(await summarize(worker, scheduler)),
      warnings: this.#status.warnings.filter(
        (warning) => !isOnlyProblem || !unpublished.includes(warning),
      ),
      durationMs: Math.round(clock.now() - began),
    };
    this.#status = {
      ...this.#status,
      state: "finished",
      active: [],
      pausedUntil: undefined,
      endedAt: Date.now(),
      stopped: summary.stopped,
      baseProblem: summary.baseProblem,
      plans: summary.plans,
      leftOut: summary.obstacles.filter(({ id }) => scheduler.picker.declined.has(id)),
    };
    this.#saveStatus();
    await this.#notifier.finish(summary);
    return summary;
  }

  async #createContext(
    locks: Locks,
    connection?: Connection & { start: string },
  ): Promise<WorkerContext> {
    const options = this.#options;
    const { list, runtime, cwd, prepare, timeoutMs, idleTimeoutMs } = options;
    const profiles = listProfiles(options);
    const executors = [...profiles.map(({ executor }) => executor), options.reviewer ?? []].flat();
    const needsInstall = profiles.some(({ check, executor }) => check || isAgent(executor));
    const time = { agentsMs: 0, checksMs: 0, queuedMs: 0, waitingMs: 0, setupMs: 0 };
    const checks = createCheckContext({
      ...{ list, runtime, cwd, timeoutMs, idleTimeoutMs, locks, emit: this.#emit },
      prepare: toPrepareSteps(prepare) ?? (needsInstall ? "lockfile" : []),
      installCacheBytes: options.installCacheBytes,
      programs: executors.flatMap((executor) => getAgentProgram(executor) ?? []),
      timeSetUp(taskCount) {
        const began = options.clock.now();
        return () => {
          // The tasks are in their check's phase meanwhile, and that time is counted as a whole.
          const spent = (options.clock.now() - began) * taskCount;
          time.setupMs += spent;
          time.checksMs -= spent;
        };
      },
    });
    const branches = new Branches({
      ...{ options, checks, signal: this.#stopping.signal },
      notify: this.#notice,
      start: connection?.start,
      onOpen: async (base) => {
        this.#status = { ...this.#status, sandbox: getSandboxOpenings(options) };
        await refreshPullRequest(base, connection);
      },
    });
    const repository = await branches.start();
    const { clock, reviewer, retries, ignoreMissingCommits, protect, allowSecrets } = options;
    const agents = this.#agents;
    return {
      ...{ options, branches, clock, slots: new Slots(options.concurrency) },
      signal: this.#stopping.signal,
      shared: {
        ...checks,
        agents,
        reviewer,
        retries,
        ignoreMissingCommits,
        protect,
        allowSecrets,
        repository,
        root: repository?.root ?? cwd,
        warn: this.#warn,
        refusals: new Map(),
      },
      time,
      getTurnLimit: () => {
        const cap = agents.reachedCap;
        return cap && `The worker reached ${cap}`;
      },
    };
  }

  /** Deals with what dead workers left. */
  async #recover(worker: WorkerContext): Promise<void> {
    const { list, runtime, unhold = [] } = this.#options;
    for (const id of unhold) await list.update(id, { hold: "" });
    for (const { id, description } of await stopOrphanedRuns(runtime)) {
      this.#notice(`Ended run ${id} (${description}), whose worker had died.`);
    }
    await removeAbandonedFolders(getSandboxFolder(runtime.dir));
    await sweepOldWorktrees(onBranch(worker, worker.branches.main).shared);
  }

  async #cleanUp(all: Isolation[]): Promise<void> {
    for (const { follower, queue } of all) {
      await follower.whenIdle();
      await queue.whenIdle();
    }
    const branches = all.map(({ branch }) => branch);
    const signingFailure = branches.find((each) => each.signingFailure)?.signingFailure;
    if (signingFailure)
      this.#warn(
        `The work is unsigned, since your key could not be used without a prompt. ${signingFailure}`,
      );
    prunePassedChecks(this.#options.runtime.dir);
    const pool = all[0]?.pool;
    await pool?.close();
    if (pool) await sweepWorkspaces(this.#options.list, pool, branches, this.#warn);
  }

  readonly #warn = (message: string): void => {
    this.#status = { ...this.#status, warnings: [...this.#status.warnings, message].slice(-50) };
    this.#notice(message);
  };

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
