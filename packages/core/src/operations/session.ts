import { TaskError } from "../errors.js";
import type { Hooks } from "../hooks/hooks.js";
import type { TaskId } from "../model/ids.js";
import type { Claim } from "../model/task.js";
import type { Caller } from "../rules/claims.js";
import type { ChangeOptions, Start, TaskStore } from "../store/contract.js";
import { rollBack } from "./deletion.js";
import { Draft, UnfinishedCreation } from "./draft.js";

/** How a handle appears to others, and how long its claims last. */
export interface Identity {
  agent: string;
  /** The name means nothing once this process ends, so tasks assigned to it then go free. */
  generatedName?: boolean;
  /** The process ends after one call, so its claims last until released. */
  oneShot?: boolean;
  /** The lease of every claim that names none. `renew` extends it. */
  leaseMs?: number;
  /** A model uses the handle, so it cannot answer a question or approve work. */
  asAgent?: boolean;
}

type Work<Value> = (draft: Draft) => Promise<Value>;

/** One handle's line to a store. It runs operations, each on a fresh draft. */
export class Session {
  readonly store: TaskStore;
  readonly hooks: Hooks;
  readonly identity: Identity;
  readonly caller: Caller;
  readonly warn: (message: string) => void;
  /** The tasks that this handle has claimed and not given up. */
  readonly claimed: Set<TaskId> = new Set();
  /** When, by `performance.now()`, the store's short cut to a claim may be used again. */
  takesReadyFrom = 0;
  isClosed = false;
  readonly #endings = new Set<() => void>();
  #needsBinding: boolean;

  constructor(store: TaskStore, hooks: Hooks, identity: Identity, warn: (message: string) => void) {
    this.store = store;
    this.hooks = hooks;
    this.identity = identity;
    this.warn = warn;
    this.#needsBinding = Boolean(identity.generatedName);
    const connection = identity.oneShot ? undefined : Math.random().toString(36).slice(2, 12);
    this.caller = { agent: identity.agent, connection, isAgent: identity.asAgent };
  }

  /** Runs an operation and drops whatever it meant to change. */
  read<Value>(work: Work<Value>): Promise<Value> {
    return this.#pastUnfinishedCreations((tolerates) =>
      this.store.read((reader) => work(new Draft(reader, this.caller, tolerates))),
    );
  }

  async change<Value>(
    scope: "task" | "list",
    work: Work<Value>,
    onProgress?: ChangeOptions["onProgress"],
  ): Promise<Value> {
    this.assertOpen();
    if (this.#needsBinding) await this.#bindName();
    const options = { exclusive: scope === "list", onProgress };
    return this.#pastUnfinishedCreations((tolerates) => this.#commit(options, work, tolerates));
  }

  /** The store's short cut to a claim, if it has one. `work` only reads. */
  async takeReady<Value>(
    start: Start,
    work: (draft: Draft, id: TaskId) => Promise<Value>,
  ): Promise<Value | undefined> {
    this.assertOpen();
    if (this.#needsBinding) await this.#bindName();
    return this.store.takeReady?.(start, (reader, id) =>
      work(new Draft(reader, this.caller, true), id),
    );
  }

  /** Awaits work that follows a commit. The change is made, so a failure is only a warning. */
  async afterCommit(what: string, work: Promise<unknown>): Promise<void> {
    await work.catch((error: Error) => this.warn(`Could not ${what}: ${error.message}`));
  }

  /** Calls a subscriber. Its failure harms no write and no other subscriber. */
  tell(listener: () => unknown): void {
    void this.afterCommit("notify a listener", (async () => listener())());
  }

  /** What a claim made now, through this handle, would rest on. `now` is the store's time. */
  async claimTerms(leaseMs = this.identity.leaseMs): Promise<(now: number) => Claim> {
    const { agent, connection } = this.caller;
    const holder = connection && (await this.store.holder());
    return (now) => ({
      connection,
      by: connection && agent,
      holder,
      expiresAt: leaseMs === undefined ? undefined : new Date(now + leaseMs).toISOString(),
    });
  }

  /** Returns a function that calls `end` once. Closing the session calls it too. */
  untilClosed(end: () => void): () => void {
    const ending = (): void => {
      if (this.#endings.delete(ending)) end();
    };
    this.#endings.add(ending);
    if (this.isClosed) ending();
    return ending;
  }

  close(): void {
    this.isClosed = true;
    for (const ending of this.#endings) ending();
  }

  assertOpen(): void {
    if (this.isClosed) throw new TaskError("closed", "This task list is closed.");
  }

  async #bindName(): Promise<void> {
    await this.store.bindName(this.caller.agent);
    this.#needsBinding = false;
  }

  async #commit<Value>(
    options: ChangeOptions,
    work: Work<Value>,
    tolerates: boolean,
  ): Promise<Value> {
    const { value, messages } = await this.store.change(async (reader) => {
      const draft = new Draft(reader, this.caller, tolerates);
      const value = await work(draft);
      draft.tidy();
      return { commit: draft.toCommit(), value: { value, messages: draft.messages } };
    }, options);
    if (messages.length > 0) await this.afterCommit("leave a message", this.store.send(messages));
    return value;
  }

  async #pastUnfinishedCreations<Value>(
    run: (tolerates: boolean) => Promise<Value>,
  ): Promise<Value> {
    this.assertOpen();
    for (let tolerates = false; ; ) {
      try {
        return await run(tolerates);
      } catch (error) {
        if (!(error instanceof UnfinishedCreation)) throw error;
        // Without write access the tasks stay, unclaimable, and reading goes on.
        const rolledBack = this.#commit(
          { exclusive: true },
          (draft) => rollBack(draft, error.ids),
          true,
        );
        tolerates = !(await rolledBack.catch(() => false));
      }
    }
  }
}
