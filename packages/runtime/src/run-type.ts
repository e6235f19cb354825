import type { ChildProcess, StdioOptions } from "node:child_process";
import type { Runtime } from "./registry/runtime.js";
import type { BaseSpec, BaseState, EndReason, RunSpec, StateOf, TaskState } from "./state.js";

/** The fields that a type may set in its record. `error` makes the run fail. */
export type Fields<State extends BaseState> = Partial<
  Omit<State, keyof BaseState> &
    Pick<BaseState, "result" | "error" | "keepChildren" | "endReason" | "endTime">
>;

/** What happens to the runs that a registry hosts. */
export type RunEvent =
  { kind: "status" | "progress"; run: TaskState } | { kind: "event"; run: TaskState; text: string };

export interface SpawnOptions {
  stdio: StdioOptions;
  cwd?: string;
  /** Added to the run's environment. */
  env?: NodeJS.ProcessEnv;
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
  /** How many bytes another process may append to `outputFile`, before the next `write`. */
  lendOutput(): number;
  /** Ends the run because its output cannot be saved. */
  failOutput(cause: string): void;
  /** Changes the record and emits `progress`. It is saved within a moment, or `now`. */
  update(fields: Fields<State>, when?: "now"): void;
  /** Appends a line to the output and emits it as an `event`. */
  raise(text: string): void;
  /** Stops the run, and resolves when it has ended. With an `error`, it ends as failed. */
  stop(endReason: EndReason, error?: string): Promise<void>;
  /** Starts the run's one process tree, which the registry then pauses, stops and cleans up. */
  spawn(argv: string[], options: SpawnOptions): Promise<ChildProcess>;
  /** Resolves when that child has exited, the rest of its tree is dead, and its pipes are read. */
  exitOf(child: ChildProcess): Promise<void>;
  /** Ends whatever is left of that tree. */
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
  coordinates?: boolean;
  /** Its `start` calls `spawn` before it awaits anything, so it needs no pending record. */
  spawnsAtOnce?: boolean;
  /** Checks a spec, and gives the record's first fields. */
  describe(spec: Spec): Fields<State> & { description: string };
  start(spec: Spec, run: RunContext<State>): Promise<Execution<State>>;
  /** Whether a run whose host died is still at work. Default: whether its process is alive. */
  goesOn?(run: State, folder: string): boolean;
  /** Takes up a run whose host died. Without this, such a run is ended and fails. */
  reattach?(run: RunContext<State>): Promise<Execution<State>>;
}
