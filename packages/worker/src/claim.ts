import { setTimeout as delay } from "node:timers/promises";
import { type RunLink, TaskError, type TaskList, type TaskWithContext } from "@tasks/core";

const lookEveryMs = 500;
/** An agent that completed its task past the worker has this long to give its last answer. */
const lastWordsMs = 5000;

/** `completed` and `lost` are somebody else's doing. */
export type Standing =
  { state: "held" | "completed"; task: TaskWithContext } | { state: "lost"; task?: undefined };

/** A claim of this worker's, watched for as long as the worker acts on it. */
export class Claim {
  readonly list: TaskList;
  /** The task as it was when claimed. */
  readonly task: TaskWithContext;
  /** The executor is at work, as opposed to the merge or the check. */
  isExecuting = false;

  readonly #abort = new AbortController();
  readonly #cutOffMs: number;
  readonly #timer: NodeJS.Timeout;
  #unansweredSince: number | undefined;
  #completedSince: number | undefined;

  constructor(list: TaskList, task: TaskWithContext, cutOffMs: number) {
    this.list = list;
    this.task = task;
    this.#cutOffMs = cutOffMs;
    this.#timer = setInterval(() => void this.#look(), Math.min(lookEveryMs, cutOffMs / 8));
  }

  /** Aborted when work on the task must end. Its reason is an error that says why. */
  get signal(): AbortSignal {
    return this.#abort.signal;
  }

  interrupt(reason: string): void {
    this.#abort.abort(new Error(reason));
  }

  /** Asks the store, and outlasts a short outage. */
  standing(): Promise<Standing> {
    return persist(this.#cutOffMs, () => this.#read());
  }

  /** From now on the claim lasts as long as the run's process, even if this worker dies. */
  link(link: RunLink): Promise<void> {
    return persist(this.#cutOffMs, () => this.list.linkRun(this.task.id, link));
  }

  close(): void {
    clearInterval(this.#timer);
  }

  async #read(): Promise<Standing> {
    const task = await this.list.get(this.task.id);
    if (task?.status === "completed") return { state: "completed", task };
    const isOurs =
      task?.status === "in_progress" && task.claim?.connection === this.task.claim?.connection;
    return isOurs && !task.archived ? { state: "held", task } : { state: "lost" };
  }

  async #look(): Promise<void> {
    const now = performance.now();
    this.#unansweredSince ??= now;
    if (now - this.#unansweredSince >= this.#cutOffMs) {
      this.interrupt("The worker was cut off from the list");
    }
    const standing = await this.#read().catch(() => undefined);
    if (!standing) return;
    this.#unansweredSince = undefined;
    if (standing.state === "lost") this.interrupt("The worker lost its claim");
    if (standing.state !== "completed" || !this.isExecuting) return;
    this.#completedSince ??= now;
    if (now - this.#completedSince >= lastWordsMs) this.interrupt("The task is completed");
  }
}

/** Repeats a call while the store is unavailable, as during a database's restart. */
export async function persist<Value>(forMs: number, call: () => Promise<Value>): Promise<Value> {
  const deadline = performance.now() + forMs;
  for (;;) {
    try {
      return await call();
    } catch (error) {
      const isOutage = hasCode(error, "storage_failed") || hasCode(error, "lock_timeout");
      if (!isOutage || performance.now() >= deadline) throw error;
      await delay(lookEveryMs);
    }
  }
}

export function hasCode(error: unknown, code: TaskError["code"]): error is TaskError {
  return error instanceof TaskError && error.code === code;
}
