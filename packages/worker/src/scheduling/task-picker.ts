import type { Forecast, Task, TaskErrorCode, TaskId, TaskList, TaskWithContext } from "@tasks/core";
import { hasCode } from "../errors.js";
import { type Executor, isAgent } from "../executor.js";
import { chooseProfile } from "../job/admit.js";
import { readJob } from "../job/stored-job.js";
import { describeMissingBlockers } from "../landing/task-presence.js";
import { getProfile, listProfiles } from "../options.js";
import type { Isolation } from "../steps/context.js";
import { AgentNames } from "./agent-names.js";
import type { WorkerContext } from "./context.js";
import type { Outcome } from "./effects.js";
import { ReadyQueue } from "./ready-queue.js";

/** A task that was just claimed, and the handle that holds it. */
export interface PickedTask {
  task: TaskWithContext;
  handle: TaskList;
}

interface DeclinedTask {
  subject: string;
  reason: string;
  lacksBlockers?: boolean;
  lacksBranch?: boolean;
  isolation?: Isolation;
}

/** The ready queue may be out of date, as when another worker was quicker. */
const refusals: TaskErrorCode[] = [
  "already_claimed",
  "already_completed",
  "blocked",
  "task_not_found",
  "task_archived",
  "task_unreadable",
  "invalid_input",
];

/** Chooses and claims the next task, leaving out those that this worker cannot do now. */
export class TaskPicker {
  readonly names: AgentNames;
  readonly ready: ReadyQueue;
  /** Every task that this worker has worked on. */
  readonly taken = new Set<TaskId>();
  /** Tasks that this worker cannot do, each with the reason. They are left as they were. */
  readonly declined = new Map<TaskId, DeclinedTask>();

  readonly #worker: WorkerContext;
  readonly #executors: Executor[];
  /** Tasks that this worker gave back with no hold, and must not take again. */
  readonly #skipped = new Set<TaskId>();
  /** Executors that cannot be used at all, as when an agent is logged out. */
  readonly #unusable = new Set<Executor>();
  /** Tasks that wait for an answer, with half-made changes in the folder that all tasks share. */
  readonly #asking = new Set<TaskId>();

  constructor(worker: WorkerContext) {
    const { list, label, plan } = worker.options;
    this.#worker = worker;
    this.#executors = listProfiles(worker.options).map(({ executor }) => executor);
    this.names = new AgentNames(list);
    this.ready = new ReadyQueue(() => list.forecast({ label, plan, owners: this.names.all }));
  }

  get hasUsableExecutor(): boolean {
    return this.#executors.some((executor) => !this.#unusable.has(executor));
  }

  get areAllPaused(): boolean {
    return this.#executors.every((executor) => this.#isPaused(executor));
  }

  /** The sentence for the cap that has been reached, if any. */
  findReachedCap(): string | undefined {
    const { maxTasks = Infinity } = this.#worker.options;
    const taskLimit =
      this.taken.size >= maxTasks
        ? `The worker reached its limit of ${maxTasks} ${maxTasks === 1 ? "task" : "tasks"}`
        : undefined;
    return this.#worker.getTurnLimit() ?? taskLimit;
  }

  hasMoreToTake({ attainable }: Forecast): boolean {
    return attainable.some(({ id }) => !this.#skipped.has(id));
  }

  /** Finds the questions that an earlier worker left open in the shared folder. */
  async findOpenQuestions({ obstacles }: Forecast): Promise<void> {
    const { branches, options } = this.#worker;
    for (const { id, kind } of branches.main ? [] : obstacles) {
      const task = kind === "question" ? await options.list.get(id) : undefined;
      const job = task && readJob(task);
      if (job && job.place.branch === undefined) this.#asking.add(id);
    }
  }

  /** Makes the tasks that lacked their blockers' work available again, if `commit` of their branch has it. */
  async reconsider(isolation: Isolation | undefined, commit: string): Promise<void> {
    const { list, repository } = this.#worker.shared;
    for (const [id, declined] of this.declined) {
      const task =
        declined.lacksBlockers && declined.isolation === isolation && (await list.get(id));
      if (
        !task ||
        (await describeMissingBlockers(list, repository, task, commit, this.#worker.signal))
      )
        continue;
      this.#offerAgain(id);
    }
  }

  /** Makes the tasks whose branch could not be used available again, if it now can. True if there were any. */
  async reconsiderBranches(): Promise<boolean> {
    const { branches, options } = this.#worker;
    const usable = new Map<TaskId | undefined, boolean>();
    for (const [id, { lacksBranch }] of this.declined) {
      const task = lacksBranch && (await options.list.get(id));
      if (!task) continue;
      if (!usable.has(task.plan)) usable.set(task.plan, await branches.canLand(task));
      if (usable.get(task.plan)) this.#offerAgain(id);
    }
    return [...usable.values()].includes(true);
  }

  #offerAgain(id: TaskId): void {
    this.declined.delete(id);
    this.#skipped.delete(id);
    this.ready.add([id]);
  }

  async claimNext(): Promise<PickedTask | undefined> {
    const { list, profiles, maxTasks = Infinity } = this.#worker.options;
    for (const id of this.#asking) {
      if ((await list.get(id))?.holdKind === "question") return undefined;
      this.#asking.delete(id);
      const picked = await this.#claim(id);
      if (picked) return picked;
    }
    for (let id = this.ready.pop(); id !== undefined; id = this.ready.pop()) {
      if (this.#skipped.has(id) || (this.taken.size >= maxTasks && !this.taken.has(id))) continue;
      const executor = profiles && this.#getExecutor(await list.get(id));
      if (executor && (this.#unusable.has(executor) || this.#isPaused(executor))) continue;
      const picked = await this.#claim(id);
      if (picked) return picked;
    }
    return undefined;
  }

  record({ ending, failure, unblocked = [], isRequeued, declined, isolation }: Outcome): void {
    const { options } = this.#worker;
    const { task } = ending;
    this.ready.add(unblocked);
    if (declined) this.declined.set(task.id, { ...declined, isolation, subject: task.subject });
    if (declined) this.taken.delete(task.id);
    if (declined || isRequeued) this.#skipped.add(task.id);
    if (ending.kind === "question" && !isolation) this.#asking.add(task.id);
    const isUnusable =
      failure?.kind === "agent" || (failure?.kind === "permission" && !options.keepGoing);
    const executor = isUnusable && this.#getExecutor(task);
    if (executor) this.#unusable.add(executor);
  }

  /** `name` is the one of this worker's names that the task is assigned to. */
  async #claim(id: TaskId, name?: string): Promise<PickedTask | undefined> {
    const handle = this.names.findFree(name);
    if (!handle) return undefined;
    try {
      const task = await handle.claim({ id, label: this.#worker.options.label, supervised: true });
      this.taken.add(id);
      return task && { task, handle };
    } catch (error) {
      if (!hasCode(error, ...refusals)) throw error;
      const { owner = handle.agent } = error.details;
      const mayBeOurs = error.code === "already_claimed" && owner !== handle.agent && !name;
      return mayBeOurs ? this.#claim(id, owner) : undefined;
    }
  }

  #isPaused(executor: Executor): boolean {
    return (
      isAgent(executor) && this.#worker.shared.agents.getPausedUntil(executor.agent) !== undefined
    );
  }

  #getExecutor(task: Task | undefined): Executor | undefined {
    const { options } = this.#worker;
    const choice = task && chooseProfile(task, Object.keys(options.profiles ?? {}));
    return choice && "name" in choice ? getProfile(options, choice.name)?.executor : undefined;
  }
}
