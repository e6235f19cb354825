import type { Task, TaskId, TaskList, TaskWithContext } from "@tasks/core";
import { Claim, persist } from "./claim.js";
import { messageOf } from "./errors.js";
import type { Ending } from "./events.js";
import { FailureStreak } from "./failure-streak.js";
import { Job } from "./job.js";
import { isUnderWay, isWithin, type Outlook, outlookOf, type Reach } from "./outlook.js";
import { endStrayRuns } from "./runs.js";
import type { Shift } from "./shift.js";
import { Slots } from "./slots.js";
import type { Stop } from "./summary.js";

/** A process that dies writes nothing, so a waiting worker also looks this often. */
const lookEveryMs = 400;
/** A command that releases its own task would otherwise be run for ever. */
const mostLosses = 3;

/** Keeps the slots busy until nothing is left that is worth waiting for. */
export class Pool {
  /** The latest ending of each task that was taken, in the order of their ends. */
  readonly endings = new Map<TaskId, Ending>();
  readonly streak = new FailureStreak();
  /** The tasks whose agents had no permission to edit. One is enough to take no more. */
  readonly refused: TaskId[] = [];
  stopped: Stop | undefined;

  readonly #shift: Shift;
  readonly #slots: Slots;
  readonly #reach: Reach;
  readonly #jobs = new Map<Claim, Promise<void>>();
  readonly #losses = new Map<TaskId, number>();
  #awaited: string | undefined;
  #hasNews = false;
  #wake: () => void = () => {};

  constructor(shift: Shift) {
    const { list, concurrency, label } = shift.options;
    this.#shift = shift;
    this.#slots = new Slots(list, concurrency);
    this.#reach = { label, isOwnName: (name) => this.#slots.has(name) };
  }

  async outlook(): Promise<Outlook> {
    return outlookOf((await this.#shift.options.list.list()).tasks, this.#reach);
  }

  async run(): Promise<void> {
    const { list, signal } = this.#shift.options;
    const interrupt = (): void => {
      this.#stop({ reason: "interrupted", message: "The worker was interrupted." });
      for (const claim of this.#jobs.keys()) claim.interrupt("The worker was interrupted");
    };
    const unsubscribe = list.subscribe(this.#onNews);
    signal?.addEventListener("abort", interrupt);
    if (signal?.aborted) interrupt();
    await this.#dispatch().catch(this.#onError);
    await Promise.all(this.#jobs.values());
    signal?.removeEventListener("abort", interrupt);
    unsubscribe();
    await this.#slots.close();
  }

  async #dispatch(): Promise<void> {
    const { runtime, cutOffMs } = this.#shift.options;
    let sweptAt = performance.now();
    // A store that has never worked is not having an outage.
    for (let patienceMs = 0; !this.stopped; patienceMs = cutOffMs) {
      this.#hasNews = false;
      if (!(await persist(patienceMs, () => this.#takeWhatIsReady()))) return;
      if (!this.#hasNews) await this.#news();
      if (performance.now() - sweptAt < lookEveryMs) continue;
      await endStrayRuns(runtime);
      sweptAt = performance.now();
    }
  }

  /** False when there is no more to wait for. */
  async #takeWhatIsReady(): Promise<boolean> {
    while (!this.stopped && !this.#isFutile() && (await this.#takeNext()));
    if (this.#jobs.size > 0) return true;
    // Only now, since a task that was still at work might have shown that the setup is sound.
    if (this.#isFutile()) return false;
    const awaited = await this.#worthWaitingFor();
    if (!awaited && !this.#shift.options.watch) return false;
    const on = awaited ?? [];
    const owners = on.map(({ owner }) => owner).join();
    if (owners !== this.#awaited && (on.length > 0 || !awaited)) {
      this.#shift.emit({ kind: "waiting", on });
      this.#awaited = owners;
    }
    return true;
  }

  #isFutile(): boolean {
    return this.streak.isTooLong || this.refused.length > 0;
  }

  async #takeNext(): Promise<boolean> {
    const { label } = this.#shift.options;
    for (const slot of this.#slots.free()) {
      const task = await slot.claim({ label, supervised: true });
      if (task) this.#start(slot, task);
      // Another slot would get the same answer, but for a task assigned to it, and that can wait.
      if (task || this.#jobs.size > 0) return task !== undefined;
    }
    return false;
  }

  /** The tasks that living processes hold, if they may yet fall to this worker or free others. */
  async #worthWaitingFor(): Promise<Task[] | undefined> {
    const { list, watch } = this.#shift.options;
    const { tasks } = await list.list({ status: "in_progress" });
    // One held under this worker's own name is likely that of the agent that is waiting for it.
    const ofOthers = tasks.filter(
      (task) => isUnderWay(task) && isWithin(this.#reach, task) && task.owner !== list.agent,
    );
    if (ofOthers.length > 0) return ofOthers;
    // The outlook goes through the whole list, and a watcher stays whatever it says.
    if (watch) return undefined;
    const { attainable, underWay } = await this.outlook();
    return attainable.length > 0 ? underWay : undefined;
  }

  #start(slot: TaskList, task: TaskWithContext): void {
    const claim = new Claim(slot, task, this.#shift.options.cutOffMs);
    if (this.stopped) claim.interrupt("The worker was interrupted");
    // These were completed or released past the worker, and their work is not merged yet.
    const earlier = [...this.#jobs]
      .filter(([{ task: other }]) => [task.id, task.parent, ...task.blockedBy].includes(other.id))
      .map(([, ended]) => ended);
    const ended = Promise.all(earlier)
      .then(() => this.#work(claim))
      .catch(this.#onError)
      .finally(() => {
        claim.close();
        this.#jobs.delete(claim);
        this.#slots.vacate(slot);
        this.#onNews();
      });
    this.#slots.occupy(slot);
    this.#jobs.set(claim, ended);
    this.#awaited = undefined;
  }

  async #work(claim: Claim): Promise<void> {
    const { id } = claim.task;
    const job = new Job(this.#shift, claim);
    const losses = this.#losses.get(id) ?? 0;
    const ending = await (losses < mostLosses
      ? job.run()
      : job.refuse(`It was taken from the worker ${losses} times`));

    this.#losses.set(id, ending.kind === "lost" ? losses + 1 : 0);
    this.endings.delete(id);
    this.endings.set(id, ending);
    if (ending.kind === "completed") this.streak.reset();
    if (ending.kind === "failed" && !this.#shift.options.keepGoing) {
      if (job.blame === "setup") this.streak.add(ending.failure);
      if (job.blame === "permissions") this.refused.push(id);
    }
    this.#shift.emit(ending);
  }

  #news(): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, lookEveryMs);
      this.#wake = () => resolve(clearTimeout(timer));
    });
  }

  readonly #onNews = (): void => {
    this.#hasNews = true;
    this.#wake();
  };

  /** Tasks that are at work may still finish. */
  readonly #onError = (error: unknown): void => {
    this.#stop({ reason: "error", message: messageOf(error) });
  };

  #stop(stop: Stop): void {
    this.stopped ??= stop;
    this.#onNews();
  }
}
