import type { Database } from "./database.js";
import { announceEveryMs } from "./schema/announcing.js";

/** Others are announcing, so there is less need for us to, and many writers asking add up. */
const pauseAmongOthersMs = 70;

/** Sees that a notification, ours or another writer's, follows each of our commits. */
export class Announcer {
  readonly #database: Database;
  readonly #list: string;
  /** When the newest commit that is still unannounced was made. */
  #committedAt?: number;
  #pausedUntil = -Infinity;
  #timer?: NodeJS.Timeout;

  constructor(database: Database, list: string) {
    this.#database = database;
    this.#list = list;
  }

  committed(): void {
    this.#committedAt = performance.now();
    this.#askSoon();
  }

  async close(): Promise<void> {
    this.#timer = void clearTimeout(this.#timer);
    await this.#ask(false);
  }

  #askSoon(): void {
    if (this.#timer || this.#committedAt === undefined) return;
    const delayMs = this.#pausedUntil - performance.now();
    // Short, and left referenced so that a process does not exit with a change unannounced.
    this.#timer = setTimeout(
      async () => {
        await this.#ask(true);
        this.#timer = undefined;
        this.#askSoon();
      },
      Math.max(delayMs, 0),
    );
  }

  async #ask(canWait: boolean): Promise<void> {
    const committedAt = this.#committedAt;
    if (committedAt === undefined) return;
    const ageMs = performance.now() - committedAt;
    const outcome = await this.#database
      .run((sql) => sql`select tasks.announce(${this.#list}, ${ageMs}, ${canWait}) as outcome`)
      // After a failure, listeners catch up when they reconnect or poll.
      .then(
        ([row]) => row?.outcome,
        () => "made",
      );
    this.#pausedUntil =
      performance.now() + (outcome === "made" ? announceEveryMs : pauseAmongOthersMs);
    if (outcome !== "too soon" && this.#committedAt === committedAt) this.#committedAt = undefined;
  }
}
