import type { ChildProcess, StdioOptions } from "node:child_process";
import type { Runtime } from "./runtime.js";
import type { BaseSpec, BaseState, EndReason, RunSpec, StateOf } from "./state.js";

/** The fields that a type may set in its record. `error` makes the run fail. */
export type Fields<State extends BaseState> = Partial<
  Omit<State, keyof BaseState> &
    Pick<BaseState, "result" | "error" | "keepChildren" | "endReason" | "endTime">
>;

export interface SpawnOptions {
  stdio: StdioOptions;
  cwd?: string;
  /** Added to the run's environment. */
  env?: NodeJS.ProcessEnv;
  /** A program of the runtime's own that starts the command. The spec's `wrap` leaves it out. */
  launcher?: string[];
}

/** What a type's implementation is given for one run. */
export interface RunContext<State extends BaseState = BaseState> {
  readonly state: State;
  readonly runtime: Runtime;
  /** A private folder that is removed with the run. */
  readonly folder: string;
  readonly env: NodeJS.ProcessEnv;
  /** Aborted when the run is to stop. */
  readonly signal: AbortSignal;
  /** Appends to the output. */
  write(data: string | Uint8Array): void;
  /**
   * Lets another process append to `outputFile` until the next `write`. Returns how many bytes it
   * may add.
   */
  reserveOutput(): number;
  /** Ends the run because its output cannot be saved. */
  failOutput(cause: string): void;
  /** Changes the record and emits `progress`. The record is saved shortly after, or `now`. */
  update(fields: Fields<State>, when?: "now"): void;
  /** Appends a line to the output and emits it as an `event`. */
  emitEvent(text: string): void;
  /** Stops the run, and resolves when it has ended. With an `error`, it ends as failed. */
  stop(endReason: EndReason, error?: string): Promise<void>;
  /** Starts the run's one process tree, which the registry then pauses, stops and cleans up. */
  spawn(argv: string[], options: SpawnOptions): Promise<ChildProcess>;
  /**
   * Resolves when the child has exited, the rest of its tree is dead, and its pipes are drained.
   */
  waitForExit(child: ChildProcess): Promise<void>;
  /** Kills whatever is left of the run's process tree. */
  endProcesses(): Promise<void>;
  /** Starts a run that inherits this one's folder and environment, and ends with it. */
  startChild<Spec extends RunSpec>(spec: Spec): Promise<StateOf<Spec>>;
}

/** Work that has started. */
export interface Execution<State extends BaseState = BaseState> {
  /** Settles when the work is over. A rejection makes the run fail with that cause. */
  ended: Promise<Fields<State>>;
  /** Asks the work to stop, before its processes are signalled. */
  kill?(): Promise<void>;
}

/** How one type of run works. */
export interface RunType<Spec extends BaseSpec = BaseSpec, State extends BaseState = BaseState> {
  /** The first letter of its ids. */
  letter: string;
  /** It mostly waits for other runs, so it takes no slot under a concurrency limit. */
  isCoordinator?: boolean;
  /** Its `start` calls `spawn` before any await, so no pending record needs to be written. */
  spawnsImmediately?: boolean;
  /** Validates a spec, and returns the record's initial fields. */
  describe(spec: Spec): Fields<State> & { description: string };
  start(spec: Spec, run: RunContext<State>): Promise<Execution<State>>;
  /** Whether a run whose host died is still running. Default: whether its process is alive. */
  isStillRunning?(run: State, folder: string): boolean;
  /** Takes over a run whose host died. Without this, such a run is killed and fails. */
  reattach?(run: RunContext<State>): Promise<Execution<State>>;
}
