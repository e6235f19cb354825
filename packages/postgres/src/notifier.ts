import type { Database } from "./connection/database.js";
import { monotonicMs } from "./time.js";

/** Every notification wakes every listener, so `tasks.announce` sends at most one in this time. */
const minIntervalMs = 20;

/** While other writers are notifying too, each asks less often, to keep the total load down. */
const pauseAmongOthersMs = 70;

/**
 * Ensures that a NOTIFY, ours or another writer's, follows each of our commits. It is sent after
 * the commit, because a transaction that notifies holds a server-wide lock until it is on disk.
 */
export class Notifier {
  readonly #database: Database;
  readonly #list: string;
  /** When the newest commit with no notification yet was made. */
  #committedAt?: number;
  #pausedUntil = -Infinity;
  #timer?: NodeJS.Timeout;

  constructor(database: Database, list: string) {
    this.#database = database;
    this.#list = list;
  }

  committed(): void {
    this.#committedAt = monotonicMs();
    this.#scheduleNotify();
  }

  async close(): Promise<void> {
    this.#timer = void clearTimeout(this.#timer);
    await this.#notify(false);
  }

  #scheduleNotify(): void {
    if (this.#timer || this.#committedAt === undefined) return;
    const delayMs = this.#pausedUntil - monotonicMs();
    // The timer keeps the process alive, so that it does not exit before notifying.
    this.#timer = setTimeout(
      async () => {
        await this.#notify(true);
        this.#timer = undefined;
        this.#scheduleNotify();
      },
      Math.max(delayMs, 0),
    );
  }

  async #notify(canWait: boolean): Promise<void> {
    const committedAt = this.#committedAt;
    if (committedAt === undefined) return;
    const ageMs = monotonicMs() - committedAt;
    const outcome = await this.#database
      .run((sql) => sql`select tasks.announce(${this.#list}, ${ageMs}, ${canWait}) as outcome`)
      // After a failure, listeners catch up when they reconnect or poll.
      .then(
        ([row]) => row?.outcome,
        () => "made",
      );
    this.#pausedUntil = monotonicMs() + (outcome === "made" ? minIntervalMs : pauseAmongOthersMs);
    if (outcome !== "too soon" && this.#committedAt === committedAt) this.#committedAt = undefined;
  }
}
