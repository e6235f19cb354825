import type { RunSpec, RunTypeName, StateOf, TaskState } from "./state.js";
import type { WaitOptions } from "./watch.js";

/** A registry of runs. It executes those that it starts, and reads and controls all in its folder. */
export interface Runtime {
  readonly dir: string;
  readonly starter: string;
  /** An id to pass to `start`. */
  newId(type: RunTypeName): string;
  /** Starts a run. Resolves once it is running, is waiting for a slot, or has failed to start. */
  start<Spec extends RunSpec>(spec: Spec): Promise<StateOf<Spec>>;
  /** Starts a run and waits for it to end. */
  run<Spec extends RunSpec>(spec: Spec): Promise<StateOf<Spec>>;
  /** A run's record. A run that died with its host is first cleaned up and recorded as failed. */
  get(id: string): Promise<TaskState | undefined>;
  /** The id of every run. Reads no record. */
  ids(): string[];
  /** The unfinished runs, oldest first. `all` adds the finished ones, or only the `last` of them. */
  list(options?: { all?: boolean; last?: number }): Promise<TaskState[]>;
  /** Waits for a run to end, and returns its record then or at the timeout. */
  wait(id: string, options?: WaitOptions): Promise<TaskState>;
  /** Waits for a foreground run to end or to be sent to the background. */
  waitInForeground(id: string, options?: WaitOptions): Promise<TaskState>;
  /** One page of a run's output: from `offset`, or else its tail. */
  read(id: string, options?: ReadOptions): Promise<RunOutput>;
  /** Yields a run's output as it comes, until the run has ended and all of it is read. */
  follow(id: string, options?: OutputRange & WaitOptions): AsyncGenerator<RunOutput>;
  /** Stops a run, whichever process hosts it, and resolves when its whole process tree is dead. */
  stopTask(id: string): Promise<Stopped>;
  /** Freezes a run's processes. Time spent paused does not count towards its timeout. */
  pause(id: string): Promise<TaskState>;
  resume(id: string): Promise<TaskState>;
  /** Sends a foreground run to the background. */
  background(id: string): Promise<TaskState>;
  /**
   * A starter's unread notifications. Each is delivered once, to one caller in any process. Those
   * that do not fit in `maxBytes`, with two bytes between each, stay unread.
   */
  takeNotifications(options?: { starter?: string; maxBytes?: number }): Promise<RunNotification[]>;
  /** Listens to the runs that this runtime hosts. Returns a function that unsubscribes. */
  subscribe(listener: (event: RunEvent) => void): () => void;
  /** Calls back when any run's record may have changed, whichever process hosts it. */
  watch(onChange: () => void): () => void;
  /** A view of the runs as they change. `all` adds those that had ended before it was first read. */
  live(options?: { all?: boolean }): LiveRuns;
  /** Becomes the host of every run whose host died. */
  recover(): void;
  /** Removes finished runs and their output: all, or those in `ids` or that ended `olderThanMs` ago. */
  clean(options?: { olderThanMs?: number; ids?: string[] }): Promise<Cleaned>;
  /**
   * Stops the runs that this runtime hosts. With `keepResumable`, shells and remote agents keep
   * running, for another process to recover.
   */
  close(options?: { keepResumable?: boolean }): Promise<void>;
}

/** Runs as they change. The two functions fit React's `useSyncExternalStore`. */
export interface LiveRuns {
  subscribe: (listener: () => void) => () => void;
  getSnapshot: () => RunsSnapshot;
}

export interface RunsSnapshot {
  /** False until the runs have been read once. */
  loaded: boolean;
  /** Oldest first. A run that has not changed is the same object as in the last snapshot. */
  runs: readonly TaskState[];
  /** Why the latest read failed, if it did. `runs` then has the result of the one before. */
  warnings: string[];
}

export interface OutputRange {
  /** In bytes from the first that the run wrote. Default: the tail. */
  offset?: number;
  /** Default 64 KB, at most 64 MB. */
  maxBytes?: number;
}

export interface OutputPage {
  output: string;
  /** Where `output` begins: past the offset asked for if that part was dropped. */
  offset: number;
  nextOffset: number;
  /** How many of the run's oldest bytes are gone. */
  droppedBytes: number;
}

export interface ReadOptions extends OutputRange, WaitOptions {
  /** Wait for the run to end first, for `timeoutMs` (default 30 s). */
  wait?: boolean;
}

export interface RunOutput extends OutputPage {
  /** `success` if the run has ended; else `timeout` after a wait, and `not_ready` without one. */
  retrievalStatus: "success" | "timeout" | "not_ready";
  run: TaskState;
}

export interface Stopped {
  taskId: string;
  taskType: string;
  /** The command, or the description of a run that has none. */
  command: string;
  run: TaskState;
}

/** What happens to the runs that a registry hosts. */
export type RunEvent =
  { kind: "status" | "progress"; run: TaskState } | { kind: "event"; run: TaskState; text: string };

/** Tells a run's starter, once, that it has ended. */
export interface RunNotification {
  run: TaskState;
  summary: string;
  /** A `<task-notification>` element for a model to read. */
  text: string;
}

export interface Cleaned {
  removed: string[];
  freedBytes: number;
}
