import {
  formatIds,
  type JobUpdate,
  type RunLink,
  type TaskList,
  type TaskWithContext,
  type Update,
  withRetry,
} from "@tasks/core";
import { getMessage, hasCode, isStoreOutage } from "../errors.js";
import type { Suspension, TaskState } from "../job/events.js";
import type { Job } from "../job/job.js";
import { toStoredJob } from "../job/stored-job.js";
import { classifyUnseen } from "../job/unseen.js";
import type { RunTask } from "./run-step.js";

const pollMs = 500;
/** An agent whose task was completed outside the worker has this long to give its last answer. */
const completionGraceMs = 5000;

/** `completed` and `lost` mean that someone else has changed the task. */
type ClaimStatus = "owned" | "completed" | "lost";

/** A claim of this worker's, watched for as long as the worker acts on it. */
export class Claim implements RunTask {
  readonly list: TaskList;
  /** The task as it was last read. */
  task: TaskWithContext;
  status: ClaimStatus = "owned";
  /** The job as the reducer last left it, which is what the next save stores. */
  job: Job | undefined;

  readonly #abort = new AbortController();
  readonly #connection: string | undefined;
  readonly #outageLimitMs: number;
  readonly #timer: NodeJS.Timeout;
  #lastSave: Promise<unknown> = Promise.resolve();
  #unansweredSince: number | undefined;
  #completedSince: number | undefined;

  constructor(list: TaskList, task: TaskWithContext, outageLimitMs: number) {
    this.list = list;
    this.task = task;
    this.#connection = task.claim?.connection;
    this.#outageLimitMs = outageLimitMs;
    this.#timer = setInterval(() => void this.#poll(), Math.min(pollMs, outageLimitMs / 8));
  }

  /** Aborted when work on the task must end. Its reason is an error that says why. */
  get signal(): AbortSignal {
    return this.#abort.signal;
  }

  get attempt(): number {
    return this.job?.attempt ?? 1;
  }

  /** What the reducer needs to know of the task. */
  getState(): TaskState {
    const { task, job, status } = this;
    const earlierSubtasks = job?.phase === "done" ? undefined : job?.earlierSubtasks;
    return {
      isParent: task.subtasks.some((id) => !earlierSubtasks?.includes(id)),
      isPlan: task.branch !== undefined,
      isCompleted: status === "completed",
      runCount: task.attempts?.length ?? 0,
      unseen:
        status === "owned" && job && job.phase !== "done" ? classifyUnseen(task, job) : undefined,
      suspension: this.#getSuspension(),
    };
  }

  interrupt(reason: string): void {
    this.#abort.abort(new Error(reason));
  }

  /** Waits for any save, then reads the task again. It outlasts a short outage. */
  async refresh(): Promise<void> {
    await this.#lastSave;
    await this.#read();
  }

  /** Stores the job. Undefined if the task is no longer this worker's to change. */
  save(changes: Omit<JobUpdate, "job"> = {}): Promise<Update | undefined> {
    if (!this.job) throw new Error("The claim has no job to store.");
    const update = { ...changes, job: toStoredJob(this.job) };
    const saved = this.#lastSave.then(() => this.#write(update));
    // If the caller does not wait, the next save or refresh does, and throws this one's error.
    this.#lastSave = saved;
    saved.catch(() => {});
    return saved;
  }

  async linkRun(run: RunLink): Promise<void> {
    await this.save({ run });
    this.signal.throwIfAborted();
  }

  close(): void {
    clearInterval(this.#timer);
  }

  #getSuspension(): Suspension | undefined {
    const { task, signal, status } = this;
    if (signal.aborted) return { kind: "interrupted", reason: getMessage(signal.reason) };
    if (status === "completed") return undefined;
    if (task.hold)
      return task.holdKind === "question"
        ? { kind: "question" }
        : { kind: "on_hold", reason: task.hold };
    const awaited = [...task.openBlockers, ...task.openSubtasks];
    return awaited.length > 0
      ? { kind: "blocked", reason: `It now waits for ${formatIds(awaited)}` }
      : undefined;
  }

  async #read(): Promise<void> {
    this.#record(await this.#retry(() => this.list.get(this.task.id)));
  }

  async #write(update: JobUpdate): Promise<Update | undefined> {
    const write = (changes: JobUpdate): Promise<Update> =>
      this.#retry(() => this.list.saveJob(this.task.id, changes));
    try {
      const saved = await write(update).catch((error: unknown) => {
        if (!hasCode(error, "limit_exceeded")) throw error;
        // A full task has no room for a note, but must still be held or released.
        return write({ ...update, note: undefined });
      });
      this.task = { ...saved.task, blockerResults: this.task.blockerResults };
      return saved;
    } catch (error) {
      if (!hasCode(error, "not_owner", "task_not_found", "task_archived")) throw error;
      await this.#read();
      return undefined;
    }
  }

  #retry<Value>(call: () => Promise<Value>): Promise<Value> {
    return withRetry(call, { isTransient: isStoreOutage, timeoutMs: this.#outageLimitMs });
  }

  #record(task: TaskWithContext | undefined): void {
    const status = this.#getStatus(task);
    if (task && status !== "lost") this.task = task;
    if (this.status !== "lost") this.status = status;
    if (status === "lost") this.interrupt("The worker lost its claim");
  }

  #getStatus(task: TaskWithContext | undefined): ClaimStatus {
    if (task?.status === "completed") return "completed";
    const isOurs = task?.status === "in_progress" && task.claim?.connection === this.#connection;
    return isOurs && !task.archived ? "owned" : "lost";
  }

  async #poll(): Promise<void> {
    const now = performance.now();
    this.#unansweredSince ??= now;
    if (now - this.#unansweredSince >= this.#outageLimitMs) {
      this.interrupt("The worker was cut off from the list");
    }
    const reply = await this.list.get(this.task.id).then(
      (task) => ({ task }),
      () => undefined,
    );
    if (!reply) return;
    this.#unansweredSince = undefined;
    // The reply may be older than a save that overtook it, so it only ever ends the work.
    const status = this.#getStatus(reply.task);
    if (status === "lost") this.interrupt("The worker lost its claim");
    if (status !== "completed" || this.job?.phase !== "execute") return;
    this.#completedSince ??= now;
    if (now - this.#completedSince >= completionGraceMs) this.interrupt("The task is completed");
  }
}
