import { TaskError } from "../errors.js";
import type { Hooks } from "../hooks/hooks.js";
import type { TaskId } from "../model/ids.js";
import type { Claim } from "../model/task.js";
import type { Caller } from "../rules/claims.js";
import type { ChangeOptions, TaskStore } from "../store/contract.js";
import { toIsoTime } from "../time.js";
import { Draft, UnfinishedCreation } from "./draft.js";
import { rollBack } from "./rollback.js";

/** How a handle appears to others, and how long its claims last. */
export interface Identity {
  agent: string;
  /**
   * The name is valid only while this process runs. Tasks assigned to it are abandoned afterwards.
   */
  generatedName?: boolean;
  /** The process ends after one call, so its claims last until released. */
  oneShot?: boolean;
  /** The default lease for claims. `renew` extends it. */
  leaseMs?: number;
  /** A model uses the handle, so it cannot answer a question or approve work. */
  asAgent?: boolean;
  /** A worker started this process. It implies `asAgent`. */
  insideRun?: boolean;
  cwd?: string;
}

type Work<Value> = (draft: Draft) => Promise<Value>;

/** One handle's connection to a store. It runs each operation on a fresh draft. */
export class Session {
  readonly store: TaskStore;
  readonly hooks: Hooks;
  readonly identity: Identity;
  readonly caller: Caller;
  readonly warn: (message: string) => void;
  /** The tasks that this handle has claimed and not given up, with any lease of their own. */
  readonly claimed: Map<TaskId, { leaseMs?: number }> = new Map();
  /** The owners whose names `warnOfMistypedOwners` has already checked. */
  readonly checkedOwners: Set<string> = new Set();
  onFirstChange?: () => void;
  isClosed = false;
  readonly #cleanups = new Set<() => void>();
  #needsBinding: boolean;

  constructor(store: TaskStore, hooks: Hooks, identity: Identity, warn: (message: string) => void) {
    this.store = store;
    this.hooks = hooks;
    this.identity = identity;
    this.warn = warn;
    this.#needsBinding = Boolean(identity.generatedName);
    const connection = identity.oneShot ? undefined : Math.random().toString(36).slice(2, 12);
    const { agent, asAgent, insideRun, cwd } = identity;
    this.caller = { agent, connection, insideRun, cwd, isAgent: asAgent || insideRun };
  }

  /** Runs an operation and discards whatever it changed in its draft. */
  read<Value>(work: Work<Value>): Promise<Value> {
    return this.#withRecovery((ignoresUnfinished) =>
      this.store.read((reader) => work(new Draft(reader, this.caller, ignoresUnfinished))),
    );
  }

  /** Like `read`, for an operation that also returns warnings, such as of unreadable tasks. */
  async readAndWarn<Value extends { warnings: readonly string[] }>(
    work: Work<Value>,
  ): Promise<Value> {
    const value = await this.read(work);
    for (const warning of value.warnings) this.warn(warning);
    return value;
  }

  /** Runs an operation and commits its draft. Scope `task` may write only one existing task. */
  async change<Value>(
    scope: "task" | "list",
    work: Work<Value>,
    onProgress?: ChangeOptions["onProgress"],
  ): Promise<Value> {
    this.assertOpen();
    if (this.#needsBinding) await this.store.bindName(this.caller.agent);
    this.#needsBinding = false;
    const options = { exclusive: scope === "list", onProgress, onWait: this.warn };
    return this.#withRecovery((ignoresUnfinished) =>
      this.#commit(options, work, ignoresUnfinished),
    );
  }

  /**
   * Awaits work that follows a commit. The change is already committed, so a failure is only a
   * warning.
   */
  async afterCommit(what: string, work: Promise<unknown>): Promise<void> {
    await work.catch((error: Error) => this.warn(`Could not ${what}: ${error.message}`));
  }

  /** Calls a subscriber. If it throws, writes and other subscribers are unaffected. */
  callListener(listener: () => unknown): void {
    void this.afterCommit("notify a listener", (async () => listener())());
  }

  /** Returns a function that builds this handle's claim for the store's current time. */
  async prepareClaim(leaseMs = this.identity.leaseMs): Promise<(now: number) => Claim> {
    const { agent, connection } = this.caller;
    const holder = connection && (await this.store.holder());
    return (now) => ({
      connection,
      by: connection && agent,
      holder,
      expiresAt: leaseMs === undefined ? undefined : toIsoTime(now + leaseMs),
    });
  }

  /** Returns a function that calls `end` once. Closing the session calls it too. */
  onClose(end: () => void): () => void {
    const cleanup = (): void => {
      if (this.#cleanups.delete(cleanup)) end();
    };
    this.#cleanups.add(cleanup);
    if (this.isClosed) cleanup();
    return cleanup;
  }

  close(): void {
    this.isClosed = true;
    for (const cleanup of this.#cleanups) cleanup();
  }

  assertOpen(): void {
    if (this.isClosed) throw new TaskError("closed", "This task list is closed.");
  }

  async #commit<Value>(
    options: ChangeOptions,
    work: Work<Value>,
    ignoresUnfinished: boolean,
  ): Promise<Value> {
    let isChanged = false;
    const result = await this.store.change(async (reader) => {
      const draft = new Draft(reader, this.caller, ignoresUnfinished);
      const value = await work(draft);
      draft.sortIdLists();
      const commit = draft.toCommit();
      isChanged = commit !== undefined;
      return { commit, value };
    }, options);
    if (isChanged) {
      this.onFirstChange?.();
      this.onFirstChange = undefined;
    }
    return result;
  }

  /** If the operation meets tasks whose creator died during a hook, rolls them back and reruns it. */
  async #withRecovery<Value>(run: (ignoresUnfinished: boolean) => Promise<Value>): Promise<Value> {
    this.assertOpen();
    try {
      return await run(false);
    } catch (error) {
      if (!(error instanceof UnfinishedCreation)) throw error;
      return this.#commit({ exclusive: true }, (draft) => rollBack(draft, error.ids), true).then(
        () => this.#withRecovery(run),
        // Without write access the tasks stay, unclaimable, and reading continues.
        () => run(true),
      );
    }
  }
}
