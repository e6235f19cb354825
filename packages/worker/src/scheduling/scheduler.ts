import type { Forecast, Task, TaskId, TaskList, TaskWithContext } from "@tasks/core";
import type { WorkerContext } from "../context.js";
import { getMessage, hasCode } from "../errors.js";
import { type Executor, isAgent } from "../executors/executor.js";
import { stopOrphanedRuns } from "../executors/runs.js";
import { Claim } from "../job/claim.js";
import type { Outcome } from "../job/effects.js";
import { chooseProfile } from "../job/load-job.js";
import { listProfiles } from "../options.js";
import { isStoreOutage, withRetry } from "../policies/retry.js";
import type { Stop } from "../summary.js";
import { AgentNames } from "./agent-names.js";
import type { Dispatcher } from "./dispatcher.js";
import { ReadyQueue } from "./ready-queue.js";
import { Results } from "./results.js";
import { Semaphore } from "./slots.js";

/** A process that dies writes nothing, so a worker that waits for others also polls. */
const pollMs = 400;
const idlePollMs = 5000;

export const personKinds: ReadonlySet<string> = new Set(["question", "review", "failed"]);

/** Claims tasks while there are free slots, until nothing is left that is worth waiting for. */
export class Scheduler {
  readonly results: Results;
  readonly names: AgentNames;
  readonly ready: ReadyQueue;
  /** The claims in hand, each with the end of its job. */
  readonly jobs = new Map<Claim, Promise<void>>();
  /** Every task that has been claimed. */
  readonly taken = new Set<TaskId>();
  stopped: Stop | undefined;

  readonly #worker: WorkerContext;
  readonly #dispatcher: Dispatcher;
  readonly #draining = new AbortController();
  readonly #cleanups = new Set<Promise<void>>();
  readonly #conflictLocks = new Map<string, Semaphore>();
  /** Executors that cannot be used at all, as when an agent is logged out. */
  readonly #unusable = new Set<Executor>();
  /** Tasks that wait for an answer, with half-made changes in the folder that all tasks share. */
  readonly #asking = new Set<TaskId>();
  #announced: string | undefined;
  #isAwake = false;
  #wake: () => void = () => {};

  constructor(worker: WorkerContext, dispatcher: Dispatcher) {
    const { list, label, keepGoing = false } = worker.options;
    this.#worker = worker;
    this.#dispatcher = dispatcher;
    this.results = new Results(keepGoing);
    this.names = new AgentNames(list);
    this.ready = new ReadyQueue(() => list.forecast({ label, owners: this.names.all }));
  }

  async run(first: Forecast): Promise<void> {
    const unsubscribe = this.#worker.options.list.subscribe(this.#wakeUp);
    await this.#loop(first).catch(this.#onError);
    if (this.stopped) this.drain();
    await Promise.all(this.jobs.values());
    await Promise.all(this.#cleanups);
    unsubscribe();
    await this.names.close();
  }

  /** Takes no more tasks, and lets those in hand finish. */
  drain(): void {
    this.#draining.abort();
    this.#wakeUp();
  }

  /** Stops the runs, and releases their tasks. */
  interrupt(): void {
    this.stopped ??= { reason: "interrupted", message: "The worker was interrupted." };
    for (const claim of this.jobs.keys()) claim.interrupt("The worker was interrupted");
    this.drain();
  }

  async #loop(first: Forecast): Promise<void> {
    const { list, runtime, outageLimitMs } = this.#worker.options;
    for (const { id, kind } of this.#worker.isolation ? [] : first.obstacles) {
      if (kind === "question" && (await list.get(id))?.job) this.#asking.add(id);
    }
    let sweptAt = performance.now();
    // A store that has never worked is not having an outage.
    for (let retryForMs = 0; !this.#draining.signal.aborted; retryForMs = outageLimitMs) {
      this.#isAwake = false;
      const waitMs = await withRetry(() => this.#fillSlots(), isStoreOutage, retryForMs);
      if (waitMs === undefined) return;
      if (!this.#isAwake) await this.#sleep(waitMs);
      if (performance.now() - sweptAt < pollMs) continue;
      await stopOrphanedRuns(runtime);
      sweptAt = performance.now();
    }
  }

  /** Returns how long to wait before looking again, or undefined if the worker is done. */
  async #fillSlots(): Promise<number | undefined> {
    const wasIdle = this.jobs.size === 0;
    if (this.#canClaim() && this.ready.isStale) await this.ready.refresh();
    while (this.#canClaim() && (await this.#claimNext()));
    if (this.jobs.size > 0) return this.#isPaused() ? idlePollMs : pollMs;
    if (!wasIdle) return 0;

    const forecast = await this.ready.refresh();
    while (this.#canClaim() && (await this.#claimNext()));
    return this.jobs.size > 0 ? pollMs : this.#decideOnWaiting(forecast);
  }

  #canClaim(): boolean {
    const { slots, options, isolation } = this.#worker;
    // A queued task keeps a workspace, and may yet turn out to have been spent on a broken check.
    const capacity = options.checkJobs * options.batch;
    const maxQueued = isolation?.queue.isHealthy
      ? 2 * Math.max(capacity, 8)
      : Math.max(capacity, 4);
    const maxJobs = options.concurrency + maxQueued;
    return (
      slots.isAvailable &&
      this.jobs.size < maxJobs &&
      !this.#draining.signal.aborted &&
      !this.#isHalted() &&
      !this.#isPaused()
    );
  }

  #isHalted(): boolean {
    const profiles = listProfiles(this.#worker.options);
    return (
      this.results.isCircuitOpen ||
      this.#worker.getTurnLimit() !== undefined ||
      profiles.every(({ executor }) => this.#unusable.has(executor))
    );
  }

  #isPaused(
    executors = listProfiles(this.#worker.options).map(({ executor }) => executor),
  ): boolean {
    return executors.every(
      (executor) =>
        isAgent(executor) && this.#worker.agents.getPausedUntil(executor.agent) !== undefined,
    );
  }

  async #claimNext(): Promise<boolean> {
    const { options } = this.#worker;
    for (const id of this.#asking) {
      if ((await options.list.get(id))?.holdKind === "question") return false;
      this.#asking.delete(id);
      if (await this.#claim(id)) return true;
    }
    for (let id = this.ready.pop(); id !== undefined; id = this.ready.pop()) {
      if (this.#isExcluded(id)) continue;
      const executor = options.profiles && this.#getExecutor(await options.list.get(id));
      if (executor && (this.#unusable.has(executor) || this.#isPaused([executor]))) continue;
      if (await this.#claim(id)) return true;
    }
    return false;
  }

  #isExcluded(id: TaskId): boolean {
    const isOverCap =
      !this.taken.has(id) && this.taken.size >= (this.#worker.options.maxTasks ?? Infinity);
    return isOverCap || this.results.spared.has(id) || this.#dispatcher.left.has(id);
  }

  #getExecutor(task: Task | undefined): Executor | undefined {
    const choice = task && chooseProfile(task, this.#worker.options);
    return choice && "profile" in choice ? choice.profile.executor : undefined;
  }

  async #claim(id: TaskId, name?: string): Promise<boolean> {
    const handle = this.names.findFree(name);
    if (!handle) return false;
    const { slots, options } = this.#worker;
    const permit = await slots.acquire();
    try {
      const task = await handle.claim({ id, label: options.label, supervised: true });
      this.#start(handle, task as TaskWithContext, permit);
      return true;
    } catch (error) {
      permit();
      // The queue may be out of date, as when another worker was quicker.
      if (
        !hasCode(
          error,
          "already_claimed",
          "already_completed",
          "blocked",
          "task_not_found",
          "task_archived",
          "task_unreadable",
          "invalid_input",
        )
      )
        throw error;
      const { owner } = error.details;
      const isAssignedHere =
        error.code === "already_claimed" &&
        owner !== undefined &&
        owner !== handle.agent &&
        name === undefined;
      return isAssignedHere && this.#claim(id, owner);
    }
  }

  #start(handle: TaskList, task: TaskWithContext, permit: () => void): void {
    const claim = new Claim(handle, task, this.#worker.options.outageLimitMs);
    if (this.stopped) claim.interrupt("The worker was interrupted");
    // These were completed or released outside the worker, and their work is not merged yet.
    const related = new Set([task.id, ...task.blockerResults.map(({ id }) => id)]);
    const earlier = [...this.jobs]
      .filter(([other]) => related.has(other.task.id))
      .map(([, ended]) => ended);
    const hooks = {
      draining: this.#draining.signal,
      onSlotFreed: this.#wakeUp,
      getConflictLock: (file: string) =>
        this.#conflictLocks.get(file) ??
        (this.#conflictLocks.set(file, new Semaphore(1)).get(file) as Semaphore),
    };
    const run = async (): Promise<Outcome> => {
      if (earlier.length === 0) return this.#dispatcher.run(claim, permit, hooks);
      // Those jobs may need a slot to finish.
      permit();
      await Promise.all(earlier);
      await claim.refresh();
      return this.#dispatcher.run(claim, await this.#worker.slots.acquire(), hooks);
    };
    const ended = run()
      .then((outcome) => this.#record(outcome))
      .catch(this.#onError)
      .finally(() => {
        claim.close();
        this.jobs.delete(claim);
        this.names.free(handle);
        this.#wakeUp();
      });
    this.names.occupy(handle);
    this.jobs.set(claim, ended);
    this.taken.add(task.id);
    this.#announced = undefined;
  }

  #record(outcome: Outcome): void {
    const { ending, failure, unblocked = [], fatal, isLeft } = outcome;
    const { emit, isolation, options } = this.#worker;
    if (isLeft) this.taken.delete(ending.task.id);
    else this.results.record(outcome);
    this.ready.add(unblocked);
    if (ending.kind === "question" && !isolation) this.#asking.add(ending.task.id);
    const executor = this.#getExecutor(ending.task);
    if (
      executor &&
      (failure?.kind === "agent" || (failure?.kind === "permission" && !options.keepGoing))
    )
      this.#unusable.add(executor);
    emit(ending);
    if (fatal) this.#onError(fatal);
    const cleanup = this.#dispatcher
      .cleanUpBranches(outcome)
      .finally(() => this.#cleanups.delete(cleanup));
    this.#cleanups.add(cleanup);
  }

  async #decideOnWaiting({
    attainable,
    awaited,
    obstacles,
  }: Forecast): Promise<number | undefined> {
    const { list, watch, waitForPerson, maxTasks = Infinity } = this.#worker.options;
    const hasMore = attainable.some(
      ({ id }) => !this.results.spared.has(id) && !this.#dispatcher.left.has(id),
    );
    const cap =
      this.#worker.getTurnLimit() ??
      (this.taken.size >= maxTasks
        ? `The worker reached its limit of ${maxTasks} tasks`
        : undefined);
    if (cap && hasMore)
      this.stopped ??= {
        reason: "cap",
        message: `${cap}. All work is kept. Run it again to go on.`,
      };
    if (cap || this.#isHalted()) return undefined;

    const pausedUntil = this.#worker.agents.getPausedUntil();
    if (hasMore && pausedUntil !== undefined) {
      const { clock } = this.#worker;
      await clock.sleep(Math.min(pausedUntil - clock.now(), idlePollMs), this.#draining.signal);
      return 0;
    }
    const forPerson =
      watch || waitForPerson
        ? obstacles.filter(({ kind }) => personKinds.has(kind)).map(({ id }) => id)
        : [];
    const ids = awaited.length > 0 ? awaited : forPerson;
    if (ids.length === 0 && !watch) return undefined;
    const on = (await Promise.all(ids.slice(0, 100).map((id) => list.get(id)))).flatMap(
      (task) => task ?? [],
    );
    const key = on.map(({ id, owner }) => owner ?? id).join();
    if (key !== this.#announced) this.#worker.emit({ kind: "waiting", on });
    this.#announced = key;
    return awaited.length > 0 ? pollMs : idlePollMs;
  }

  #sleep(milliseconds: number): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, milliseconds);
      this.#wake = () => resolve(clearTimeout(timer));
    });
  }

  readonly #wakeUp = (): void => {
    this.#isAwake = true;
    this.#wake();
  };

  /** Tasks that are in hand may still finish. */
  readonly #onError = (error: unknown): void => {
    this.stopped ??= { reason: "error", message: getMessage(error) };
    this.drain();
  };
}
