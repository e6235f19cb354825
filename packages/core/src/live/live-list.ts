import type { TaskId } from "../model/ids.js";
import type { StoredTask, Task } from "../model/task.js";
import { isEqual } from "../model/values.js";
import type { Draft } from "../operations/draft.js";
import { type Counts, countStages } from "../operations/query.js";
import type { Session } from "../operations/session.js";
import { abandonmentCheckMs } from "../operations/wait-for-claim.js";
import { isAbandoned } from "../rules/claims.js";
import { hasSameDerivedState, toTask } from "../rules/derived-state.js";
import { monotonicMs, toIsoTime } from "../time.js";

export interface Snapshot {
  /** False until the list has been read once. */
  loaded: boolean;
  /** By id. A task that has not changed is the same object as in the last snapshot. */
  tasks: readonly Task[];
  counts: Counts;
  /** Everything has been completed for five seconds, so a view can shrink to a line. */
  folded: boolean;
  /** Tasks that cannot be read, or why the list itself cannot be. */
  warnings: string[];
}

/** A list as it changes. The two functions fit React's `useSyncExternalStore` as they are. */
export interface LiveList {
  subscribe: (listener: () => void) => () => void;
  getSnapshot: () => Snapshot;
}

const debounceMs = 50;
const foldAfterMs = 5000;

/** Follows a store while it has subscribers. It keeps no process alive. */
export class LiveView implements LiveList {
  readonly #session: Session;
  readonly #listeners = new Set<() => void>();
  #snapshot: Snapshot = {
    loaded: false,
    tasks: [],
    counts: countStages([]),
    folded: false,
    warnings: [],
  };
  #shown = new Map<TaskId, { stored: StoredTask; task: Task }>();
  #unsubscribe?: () => void;
  #timers: Partial<Record<"refresh" | "claims" | "fold", NodeJS.Timeout>> = {};
  #lastRefresh = -Infinity;

  constructor(session: Session) {
    this.#session = session;
  }

  readonly getSnapshot = (): Snapshot => this.#snapshot;

  readonly subscribe = (listener: () => void): (() => void) => {
    const subscription = (): void => listener();
    this.#listeners.add(subscription);
    if (!this.#unsubscribe) {
      this.#unsubscribe = this.#session.store.subscribe(() => this.#refreshSoon());
      void this.#refresh();
    }
    return () => {
      this.#listeners.delete(subscription);
      if (this.#listeners.size === 0) this.stop();
    };
  };

  stop(): void {
    this.#unsubscribe?.();
    this.#unsubscribe = undefined;
    for (const timer of Object.values(this.#timers)) clearTimeout(timer);
    this.#timers = {};
  }

  #after(name: "refresh" | "claims" | "fold", delayMs: number, action: () => Promise<void>): void {
    if (!this.#unsubscribe) return;
    this.#timers[name] ??= setTimeout(() => {
      this.#timers[name] = undefined;
      void action();
    }, delayMs).unref();
  }

  /** A single change is shown at once. A burst is shown once per debounce interval. */
  #refreshSoon(): void {
    const delayMs = Math.max(0, this.#lastRefresh + debounceMs - monotonicMs());
    this.#after("refresh", delayMs, () => this.#refresh());
  }

  async #refresh(): Promise<void> {
    try {
      const { tasks, warnings, hasClaims } = await this.#session.read((draft) =>
        this.#readTasks(draft),
      );
      const isFinished = tasks.length > 0 && tasks.every(({ status }) => status === "completed");
      const folded = this.#snapshot.folded && (isFinished || tasks.length === 0);
      this.#publish({ tasks, warnings, folded });
      if (hasClaims) this.#after("claims", abandonmentCheckMs, () => this.#checkClaims());
      if (isFinished && !folded) this.#after("fold", foldAfterMs, () => this.#fold());
      if (!isFinished) this.#timers.fold = void clearTimeout(this.#timers.fold);
    } catch (error) {
      this.#publish({ warnings: [(error as Error).message] });
      this.#after("refresh", 1000, () => this.#refresh());
    }
    this.#lastRefresh = monotonicMs();
  }

  async #readTasks(
    draft: Draft,
  ): Promise<{ tasks: Task[]; warnings: string[]; hasClaims: boolean }> {
    const index = await draft.index();
    const earlier = this.#shown;
    this.#shown = new Map();
    const tasks = index.listed().map((stored) => {
      const last = earlier.get(stored.id);
      const isSame =
        last?.stored === stored && hasSameDerivedState(stored, last.task, index, draft);
      const shown = isSame ? last : { stored, task: toTask(stored, index, draft) };
      // Claude Code records no completion time, so we use the time when we first saw it completed.
      if (!isSame && stored.status === "completed" && !stored.completedAt && last) {
        shown.task.completedAt =
          last.task.status === "completed" ? last.task.completedAt : toIsoTime(draft.now);
      }
      // A file that is read again gives a new object, whether or not it has changed.
      if (last && isEqual(last.task, shown.task)) shown.task = last.task;
      this.#shown.set(stored.id, shown);
      return shown.task;
    });
    return {
      tasks,
      warnings: [...index.unreadable.values()].map(({ unreadable }) => unreadable),
      hasClaims: [...index.owned.values()].some(({ claim }) => claim?.holder ?? claim?.expiresAt),
    };
  }

  /** Polls, because nothing is written when a claim is abandoned. */
  async #checkClaims(): Promise<void> {
    const claimed = [...this.#shown.values()].filter(({ task }) => task.claim);
    const isUnchanged = await this.#session
      .read(async (draft) => {
        await draft.load(claimed.map(({ task }) => task.id));
        return claimed.every(
          ({ stored, task }) => isAbandoned(stored, draft) === Boolean(task.abandoned),
        );
      })
      .catch(() => false);
    if (!isUnchanged) this.#refreshSoon();
    else if (claimed.length > 0)
      this.#after("claims", abandonmentCheckMs, () => this.#checkClaims());
  }

  async #fold(): Promise<void> {
    await this.#refresh();
    this.#timers.fold = void clearTimeout(this.#timers.fold);
    const { tasks } = this.#snapshot;
    if (tasks.length === 0 || tasks.some(({ status }) => status !== "completed")) return;
    this.#publish({ folded: true });
  }

  #publish(changes: Partial<Snapshot>): void {
    const last = this.#snapshot;
    const next = { ...last, ...changes, loaded: true };
    const isSameList = <Item>(a: readonly Item[], b: readonly Item[]): boolean =>
      a.length === b.length && a.every((item, at) => item === b[at]);
    const isSame = isSameList(last.tasks, next.tasks) && isSameList(last.warnings, next.warnings);
    if (last.loaded && isSame && last.folded === next.folded) return;
    this.#snapshot = { ...next, counts: countStages(next.tasks.map(({ stage }) => stage)) };
    for (const listener of [...this.#listeners]) this.#session.callListener(listener);
  }
}
