import { type Forecast, type Task, type TaskId, withRetry } from "@tasks/core";
import { findCheckoutChanges } from "@tasks/git";
import { getMessage, isStoreOutage } from "../errors.js";
import { isAgent } from "../executor.js";
import { readJob } from "../job/stored-job.js";
import { getProfile } from "../options.js";
import { FollowUpWatch, maxEmptyTasks } from "../policies/follow-ups.js";
import { Claim } from "../runs/claim.js";
import { stopOrphanedRuns } from "../runs/run-step.js";
import type { Stop } from "../summary.js";
import { BranchWatcher } from "./branch-watcher.js";
import type { WorkerContext } from "./context.js";
import type { Dispatcher } from "./dispatcher.js";
import type { Outcome } from "./effects.js";
import type { RunnerHooks } from "./job-runner.js";
import { Results } from "./results.js";
import { type PickedTask, TaskPicker } from "./task-picker.js";

/** A process that dies writes nothing, so a worker that waits for others also polls. */
const pollMs = 400;
const idlePollMs = 5000;

/** The kinds of obstacle that wait for a person. */
export const personKinds: ReadonlySet<string> = new Set(["question", "review", "failed"]);

/** Something outside the list that adds tasks to it. */
export interface WorkSource {
  /** Resolves when it has acted on what the list holds now. */
  settle(): Promise<void>;
  /** Whether more may come, for a worker that waits for people. */
  isAwaited(): Promise<boolean>;
}

/** Starts jobs while there are free slots, until nothing is left that is worth waiting for. */
export class Scheduler {
  readonly results: Results;
  readonly picker: TaskPicker;
  /** The claims in hand, each with the end of its job. */
  readonly jobs = new Map<Claim, Promise<void>>();
  stopped: Stop | undefined;
  source: WorkSource | undefined;

  readonly #worker: WorkerContext;
  readonly #dispatcher: Dispatcher;
  readonly #watcher: BranchWatcher;
  readonly #followUps = new FollowUpWatch();
  readonly #draining = new AbortController();
  readonly #cleanups = new Set<Promise<void>>();
  readonly #hooks: RunnerHooks;
  #announced: string | undefined;
  /** Set while there is nothing to do and the list has not changed. */
  #idle: { awaited: TaskId[] } | undefined;
  #isAwake = false;
  #wake: () => void = () => {};

  constructor(worker: WorkerContext, dispatcher: Dispatcher) {
    this.#worker = worker;
    this.#dispatcher = dispatcher;
    this.results = new Results(worker.options.keepGoing === true);
    this.picker = new TaskPicker(worker);
    this.#watcher = new BranchWatcher(worker, this.picker);
    this.#hooks = { draining: this.#draining.signal, onSlotFreed: this.#wakeUp };
  }

  async run(first: Forecast): Promise<void> {
    const unsubscribe = this.#worker.options.list.subscribe(() => {
      this.#idle = undefined;
      this.#wakeUp();
    });
    await this.#loop(first).catch(this.#onError);
    await Promise.all(this.jobs.values());
    await Promise.all(this.#cleanups);
    unsubscribe();
    await this.picker.names.close();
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
    const { runtime, outageLimitMs } = this.#worker.options;
    await this.picker.findOpenQuestions(first);
    let sweptAt = performance.now();
    // A store that has never worked is not having an outage.
    for (let retryForMs = 0; !this.#draining.signal.aborted; retryForMs = outageLimitMs) {
      this.#isAwake = false;
      const waitMs = await withRetry(() => this.#schedule(), {
        isTransient: isStoreOutage,
        timeoutMs: retryForMs,
      });
      if (waitMs === undefined) return;
      if (!this.#isAwake) await this.#sleep(waitMs);
      if (performance.now() - sweptAt < pollMs) continue;
      await stopOrphanedRuns(runtime);
      sweptAt = performance.now();
    }
  }

  /** Returns how long to wait before looking again, or undefined if the worker is done. */
  async #schedule(): Promise<number | undefined> {
    const { ready } = this.picker;
    const wasIdle = this.jobs.size === 0;
    if (await this.#watcher.poll({ isBusy: !wasIdle })) this.#idle = undefined;
    if (await this.#isStillIdle()) return this.#idle?.awaited.length ? pollMs : idlePollMs;
    this.#idle = undefined;
    if (this.#canClaim() && ready.isStale) await ready.refresh();
    await this.#fillSlots();
    if (this.jobs.size > 0) return this.picker.areAllPaused ? idlePollMs : pollMs;
    // A job that ended meanwhile may have freed a task that this pass has not seen.
    if (!wasIdle) return 0;

    // An update from the base may free a task, or become one.
    if (!this.#isHalted()) await this.#watcher.update();
    // Set first, so that a change during the forecast clears it.
    const idle = { awaited: [] as TaskId[] };
    this.#idle = idle;
    const forecast = await ready.refresh();
    idle.awaited = forecast.awaited;
    await this.#fillSlots();
    if (this.jobs.size > 0 || this.#worker.shared.agents.getPausedUntil() !== undefined)
      this.#idle = undefined;
    return this.jobs.size > 0 ? pollMs : this.#decideOnWaiting(forecast);
  }

  /** A forecast reads the whole list, so an idle worker looks only at the tasks that it waits for. */
  async #isStillIdle(): Promise<boolean> {
    if (!this.#idle || this.picker.ready.isStaleWhenIdle) return false;
    for (const id of this.#idle.awaited) {
      if ((await this.#worker.options.list.get(id))?.stage !== "in_progress") return false;
    }
    return this.#idle !== undefined;
  }

  async #fillSlots(): Promise<void> {
    while (this.#canClaim()) {
      const permit = await this.#worker.slots.acquire();
      let picked: PickedTask | undefined;
      try {
        picked = await this.picker.claimNext();
      } finally {
        if (!picked) permit();
      }
      if (!picked) return;
      this.#start(picked, permit);
    }
  }

  #canClaim(): boolean {
    const { slots, options, branches } = this.#worker;
    // Each queued task holds a workspace. Until the check has passed once it may be broken, so few are queued.
    const capacity = options.checkJobs * options.batch;
    const maxQueued = branches.all.some(({ queue }) => queue.isHealthy)
      ? 2 * Math.max(capacity, 8)
      : Math.max(capacity, 4);
    const hasRoom = slots.isAvailable && this.jobs.size < options.concurrency + maxQueued;
    return (
      hasRoom && !this.#draining.signal.aborted && !this.#isHalted() && !this.picker.areAllPaused
    );
  }

  #isHalted(): boolean {
    const isOverBudget = this.#worker.getTurnLimit() !== undefined;
    return isOverBudget || this.results.isCircuitOpen || !this.picker.hasUsableExecutor;
  }

  #start({ task, handle }: PickedTask, permit: () => void): void {
    const claim = new Claim(handle, task, this.#worker.options.outageLimitMs);
    if (this.stopped) claim.interrupt("The worker was interrupted");
    const ended = this.#runJob(claim, permit)
      .then((outcome) => this.#record(claim, outcome))
      .catch(this.#onError)
      .finally(() => {
        claim.close();
        this.jobs.delete(claim);
        this.picker.names.free(handle);
        this.#wakeUp();
      });
    this.picker.names.occupy(handle);
    this.jobs.set(claim, ended);
    this.#announced = undefined;
  }

  async #runJob(claim: Claim, permit: () => void): Promise<Outcome> {
    // These were completed or released outside the worker, and their work is not merged yet.
    const related = new Set([claim.task.id, ...claim.task.blockerResults.map(({ id }) => id)]);
    const earlier = [...this.jobs].flatMap(([other, ended]) =>
      related.has(other.task.id) ? ended : [],
    );
    if (earlier.length === 0) return this.#dispatcher.run(claim, permit, this.#hooks);
    // Those jobs may need a slot to finish.
    permit();
    await Promise.all(earlier);
    await claim.refresh();
    return this.#dispatcher.run(claim, await this.#worker.slots.acquire(), this.#hooks);
  }

  async #record(claim: Claim, outcome: Outcome): Promise<void> {
    if (claim.job?.updatesBranch && outcome.ending.kind === "completed")
      outcome.isolation?.follower.reset();
    if (!outcome.declined) this.results.record(outcome);
    this.picker.record(outcome);
    this.#worker.shared.emit(outcome.ending);
    if (outcome.fatal) this.#onError(outcome.fatal);
    const cleanup = this.#dispatcher
      .cleanUpBranches(claim, outcome)
      .finally(() => this.#cleanups.delete(cleanup));
    this.#cleanups.add(cleanup);
    const { kind, task } = outcome.ending;
    if (kind !== "completed") return;
    if (await this.#followUps.record(claim.list, task.id, await this.#isUnchanged(task))) {
      const message = `The worker stopped because ${maxEmptyTasks} tasks in a row changed nothing and only added more tasks.`;
      this.stopped ??= { reason: "failing", message };
      this.drain();
    }
  }

  /** In the worker's own folder only an agent is judged: a command's results are often not in git. */
  async #isUnchanged(task: Task): Promise<boolean> {
    const { options, shared } = this.#worker;
    const { place, profile = "" } = readJob(task) ?? {};
    if (!place || place.branch !== undefined) return task.unchanged === true;
    const executor = getProfile(options, profile)?.executor;
    if (!executor || !isAgent(executor) || !shared.repository || !task.startedAt) return false;
    const changes = await findCheckoutChanges(shared.repository, Date.parse(task.startedAt)).catch(
      // Work in place needs no git, so a repository that cannot be read must not stop it.
      () => undefined,
    );
    return changes?.files.length === 0 && !changes.hasMovedHead;
  }

  /** With no job in hand and nothing to claim: how long to wait, or undefined to end. */
  async #decideOnWaiting(forecast: Forecast): Promise<number | undefined> {
    const { options, shared, clock } = this.#worker;
    const hasMore = this.picker.hasMoreToTake(forecast);
    const cap = this.picker.findReachedCap();
    const forPerson = forecast.obstacles.filter(({ kind }) => personKinds.has(kind));
    // The limit on tasks leaves the worker free to finish those that it has taken.
    const awaitsOwn =
      (options.watch || options.waitForPerson) &&
      !this.#isHalted() &&
      forPerson.some(({ id }) => this.picker.taken.has(id));
    if (cap && hasMore && !awaitsOwn)
      this.stopped ??= {
        reason: "cap",
        message: `${cap}. All work is kept. Run it again to go on.`,
      };
    if ((cap && !awaitsOwn) || this.#isHalted()) return undefined;

    const pausedUntil = shared.agents.getPausedUntil();
    if (hasMore && !cap && pausedUntil !== undefined) {
      await clock.sleep(Math.min(pausedUntil - clock.now(), idlePollMs), this.#draining.signal);
      return 0;
    }
    if (forecast.awaited.length > 0)
      return this.#announceWaiting(forecast.awaited).then(() => pollMs);
    if (!options.watch && !(options.waitForPerson && forPerson.length > 0)) {
      if (await this.#hasNewWork(forecast)) return 0;
      if (!options.waitForPerson || !(await this.source?.isAwaited())) return undefined;
    }
    await this.#announceWaiting(forPerson.map(({ id }) => id));
    return idlePollMs;
  }

  async #hasNewWork({ attainable }: Forecast): Promise<boolean> {
    if (!this.source) return false;
    await this.source.settle();
    const known = new Set(attainable.map(({ id }) => id));
    const latest = await this.picker.ready.refresh();
    if (latest.attainable.every(({ id }) => known.has(id))) return false;
    this.#idle = undefined;
    return true;
  }

  async #announceWaiting(ids: TaskId[]): Promise<void> {
    const tasks = await Promise.all(
      ids.slice(0, 100).map((id) => this.#worker.options.list.get(id)),
    );
    const on = tasks.flatMap((task) => task ?? []);
    const key = on.map(({ id, owner }) => owner ?? id).join();
    if (key !== this.#announced) this.#worker.shared.emit({ kind: "waiting", on });
    this.#announced = key;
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
