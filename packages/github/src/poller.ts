import * as z from "zod/mini";
import { GitHubError } from "./errors.js";
import type { GitHubRepository } from "./repository.js";

/** Not every change moves `updated_at`, so everything is read this often in any case. */
const fullReadMs = 30 * 60_000;
const maxBackoffMs = 15 * 60_000;

const itemSchema = z.object({ number: z.number(), updated_at: z.string() });

/** Says which issues and pull requests are worth reading, for one request that is free while nothing changes. */
export class Poller {
  readonly intervalMs: number;
  readonly #github: GitHubRepository;
  /** By number: its `updated_at` in the latest list. */
  readonly #updatedAt = new Map<number, string>();
  /** By number: the `updated_at` that it had when it was read, and how many reads have seen that. */
  readonly #read = new Map<number, { updatedAt?: string; count: number; at: number }>();
  #newest: string | undefined;
  #failures = 0;

  constructor(github: GitHubRepository, intervalMs = 60_000) {
    this.#github = github;
    this.intervalMs = intervalMs;
  }

  /** Fetches what has changed since the last call. */
  async refresh(): Promise<void> {
    const { client, path } = this.#github;
    const known = this.#newest;
    // A `since` would change the URL each time, and so make its ETag useless.
    const items = await client.list(itemSchema, `${path}/issues`, {
      query: { state: "all", sort: "updated" },
      isEnough: (page) => known === undefined || page.some(({ updated_at }) => updated_at < known),
    });
    for (const { number, updated_at } of items) this.#updatedAt.set(number, updated_at);
    this.#newest = items[0]?.updated_at ?? "";
  }

  /** Whether `refresh` has ever seen the number, which it does for whatever changed lately. */
  isRecent(number: number): boolean {
    return this.#updatedAt.has(number);
  }

  /** A change is read twice, since GitHub's lists can lag, and another may come in the same second. */
  isDue(number: number): boolean {
    const read = this.#read.get(number);
    if (!read || read.updatedAt !== this.#updatedAt.get(number) || read.count < 2) return true;
    return this.#github.client.clock.now() - read.at >= fullReadMs;
  }

  /** Call this once all of an item has been read and dealt with. */
  markRead(number: number): void {
    const [read, updatedAt] = [this.#read.get(number), this.#updatedAt.get(number)];
    const count = read && read.updatedAt === updatedAt ? read.count + 1 : 1;
    this.#read.set(number, { updatedAt, count, at: this.#github.client.clock.now() });
  }

  /** How long to wait after a poll that ended with `error`, or with none. */
  getDelayMs(error?: unknown): number {
    this.#failures = error ? this.#failures + 1 : 0;
    const backoffMs = Math.min(this.intervalMs * 2 ** this.#failures, maxBackoffMs);
    const retryAt = error instanceof GitHubError ? error.retryAt : undefined;
    const waitMs = retryAt ? retryAt - this.#github.client.clock.now() : backoffMs;
    return Math.max(this.intervalMs, waitMs);
  }
}
