import {
  checkRange,
  type OutputPage,
  type OutputRange,
  readOutput,
} from "../disk/output-reader.js";
import { type Cleaned, Pruner } from "../disk/prune.js";
import { RunFolder } from "../disk/run-folder.js";
import { RunError, StopTaskError } from "../errors.js";
import { notificationOf, notificationTailBytes, type RunNotification } from "../notification.js";
import { newRunId } from "../run-id.js";
import type { RunEvent, RunType } from "../run-type.js";
import {
  isFinal,
  isOrphan,
  isProcessAlive,
  type RunSpec,
  type RunTypeName,
  type StateOf,
  type TaskState,
} from "../state.js";
import { oneLine } from "../text.js";
import { lookUntil, type WaitOptions, watchFolder } from "../waiting.js";
import { Control } from "./control.js";
import { Host } from "./host.js";
import type { RuntimeOptions } from "./options.js";
import { typeTable } from "./type-table.js";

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

/** How often a wait looks for what no event reports: the death of a host. */
const livenessPollMs = 250;

/** A registry of runs. It executes those that it starts, and reads and controls all in its folder. */
export class Runtime {
  readonly dir: string;
  readonly starter: string;
  readonly #folder: RunFolder;
  readonly #host: Host;
  readonly #types: Map<string, RunType>;
  readonly #control: Control;
  readonly #pruner: Pruner;
  readonly #listeners = new Set<(event: RunEvent) => void>();

  constructor(options: RuntimeOptions) {
    this.#folder = new RunFolder(options.dir, options.flush ?? true);
    this.dir = this.#folder.root;
    this.starter = options.starter ?? "host";
    this.#types = typeTable(options);
    this.#pruner = new Pruner(this.#folder, options.retention);
    this.#host = new Host(this, this.#folder, this.#types, options, (event) => this.#emit(event));
    this.#control = new Control(this.#folder, this.#host, (id, isWanted, timeoutMs) =>
      this.#waitUntil(id, isWanted, { timeoutMs }),
    );
  }

  /** @internal A type's implementation. Throws `unsupported_type` if it is unknown or switched off. */
  typeOf(name: string): RunType {
    const type = this.#types.get(name);
    if (type) return type;
    throw new RunError("unsupported_type", `Runs of type "${name}" are not available here.`);
  }

  /** An id to pass to `start`. */
  newId(type: RunTypeName): string {
    return newRunId(this.typeOf(type).letter);
  }

  /** Starts a run in this process. Resolves once it runs, waits for a slot, or has failed to start. */
  async start<Spec extends RunSpec>(spec: Spec): Promise<StateOf<Spec>> {
    return (await this.#host.start(spec)).state as StateOf<Spec>;
  }

  /** Starts a run and waits for its end. */
  async run<Spec extends RunSpec>(spec: Spec): Promise<StateOf<Spec>> {
    const run = await this.#host.start(spec);
    await run.finished;
    return run.state as StateOf<Spec>;
  }

  /** A run as it truly stands: one that died with its host is first cleared up and recorded. */
  async get(id: string): Promise<TaskState | undefined> {
    const run = this.#read(id);
    if (!run || !isOrphan(run)) return run;
    const type = this.#types.get(run.type);
    if (type?.goesOn?.(run, this.#folder.filesOf(id)) ?? isProcessAlive(run)) return run;
    await this.#host.adopt(run)?.finished;
    return this.#read(id);
  }

  /** The id of every run, with no record read. */
  ids(): string[] {
    return [...new Set([...this.#folder.ids("live"), ...this.#folder.ids("ended")])];
  }

  /** The unfinished runs or, with `all`, every one or only the `last` to end besides. Oldest first. */
  async list({ all = false, last }: { all?: boolean; last?: number } = {}): Promise<TaskState[]> {
    // In this order, a run that ends between the two listings is in both.
    const live = this.#folder.ids("live");
    const ids = [...new Set([...live, ...(all ? this.#folder.lastEnded(last) : [])])];
    const runs = await Promise.all(ids.map((id) => this.get(id)));
    return runs
      .filter((run): run is TaskState => run !== undefined && (all || !isFinal(run.status)))
      .sort((first, second) => first.startTime - second.startTime);
  }

  /** Waits for a run to end, and gives it as it stands then or at the time-out. */
  wait(id: string, options: WaitOptions = {}): Promise<TaskState> {
    return this.#waitUntil(id, (run) => isFinal(run.status), options);
  }

  /** Waits for a foreground run to end or to be sent to the background. */
  waitInForeground(id: string, options: WaitOptions = {}): Promise<TaskState> {
    return this.#waitUntil(id, (run) => isFinal(run.status) || !run.foreground, options);
  }

  /** A bounded part of a run's output: from `offset`, or else its tail. */
  async read(id: string, options: ReadOptions = {}): Promise<RunOutput> {
    checkRange(options);
    const { wait, timeoutMs = 30_000, signal } = options;
    const run = wait ? await this.wait(id, { timeoutMs, signal }) : await this.#require(id);
    const hasEnded = isFinal(run.status);
    return {
      retrievalStatus: hasEnded ? "success" : wait ? "timeout" : "not_ready",
      run,
      ...readOutput(this.#folder.filesOf(id), options, hasEnded),
    };
  }

  /** Yields a run's output as it comes. The last page is the first to have all of an ended run's. */
  async *follow(id: string, options: OutputRange & WaitOptions = {}): AsyncGenerator<RunOutput> {
    const { maxBytes, signal, timeoutMs = Number.POSITIVE_INFINITY } = options;
    const deadline = performance.now() + timeoutMs;
    for (let { offset } = options; ; ) {
      const page = await lookUntil(
        (onChange) => watchFolder(this.#folder.filesOf(id), livenessPollMs, onChange),
        () => this.read(id, { offset, maxBytes }),
        ({ output, run }) => output !== "" || isFinal(run.status),
        { signal, timeoutMs: deadline - performance.now() },
      );
      yield page;
      offset = page.nextOffset;
      // The file is shorter than the record says after a power cut, or if someone emptied it.
      const isComplete =
        isFinal(page.run.status) && (offset >= page.run.outputOffset || page.output === "");
      if (isComplete || signal?.aborted || performance.now() >= deadline) return;
    }
  }

  /** Stops a run, whoever hosts it, and resolves when its whole process tree is dead. */
  async stopTask(id: string): Promise<Stopped> {
    const found = await this.get(id);
    if (!found) throw new StopTaskError("not_found", notFound(id));
    if (!isFinal(found.status) && !this.#types.has(found.type)) {
      throw new StopTaskError(
        "unsupported_type",
        `Runs of type "${found.type}" cannot be stopped here.`,
      );
    }
    const run = await this.#control.stop(found);
    const command = ("command" in run && run.command) || run.description;
    return { taskId: id, taskType: run.type, command, run };
  }

  /** Freezes a run's processes. Its time-out stands still meanwhile. */
  async pause(id: string): Promise<TaskState> {
    return this.#control.change(await this.#require(id), "pause");
  }

  async resume(id: string): Promise<TaskState> {
    return this.#control.change(await this.#require(id), "resume");
  }

  /** Sends a foreground run to the background. */
  async background(id: string): Promise<TaskState> {
    return this.#control.change(await this.#require(id), "background");
  }

  /**
   * The notifications that a starter is owed. Each is given once, to one caller in any process.
   * Those that do not fit in `maxBytes`, with two bytes between each, stay owed.
   */
  async takeNotifications({
    starter = this.starter,
    maxBytes = Number.POSITIVE_INFINITY,
  } = {}): Promise<RunNotification[]> {
    const notifications: RunNotification[] = [];
    let room = maxBytes;
    for (const id of this.#folder.unreadIds(starter)) {
      const run = await this.get(id);
      if (!run || !isFinal(run.status)) continue;
      const tail = readOutput(this.#folder.filesOf(id), { maxBytes: notificationTailBytes }, true);
      const notification = notificationOf({ ...run, notified: true }, tail.output);
      room -= Buffer.byteLength(notification.text) + 2;
      if (room < 0) break;
      if (this.#folder.takeUnread(run)) notifications.push(notification);
    }
    return notifications.sort(
      (first, second) => (first.run.endTime ?? 0) - (second.run.endTime ?? 0),
    );
  }

  /** Hears of the runs that this runtime hosts. Gives the function that ends the subscription. */
  subscribe(listener: (event: RunEvent) => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  /** Calls back when any run's record may have changed, whoever hosts it. */
  watch(onChange: () => void): () => void {
    return watchFolder(this.#folder.live, 1000, onChange);
  }

  /** Becomes the host of every run whose host died. */
  recover(): void {
    for (const id of this.#folder.ids("live")) {
      const run = this.#read(id);
      if (run && isOrphan(run)) this.#host.adopt(run);
    }
  }

  /** Removes finished runs and their output: all, or those that ended `olderThanMs` ago. */
  async clean({ olderThanMs = 0 } = {}): Promise<Cleaned> {
    await this.list();
    return this.#pruner.clean(olderThanMs);
  }

  /** @internal The unfinished runs that this runtime hosts. */
  hostedRuns(): TaskState[] {
    return Array.from(this.#host.runs.values(), (run) => run.state);
  }

  /**
   * Stops the runs that this runtime hosts. A process that is about to exit can `keepResumable`
   * ones, shells and remote agents, for another to recover.
   */
  async close({ keepResumable = false } = {}): Promise<void> {
    await this.#host.close(keepResumable);
    this.#pruner.close();
  }

  #read(id: string): TaskState | undefined {
    const hosted = this.#host.runs.get(id)?.state;
    return hosted ? this.#folder.measured(hosted) : this.#folder.read(id);
  }

  async #require(id: string): Promise<TaskState> {
    const run = await this.get(id);
    if (!run) throw new RunError("not_found", notFound(id));
    return run;
  }

  #waitUntil(
    id: string,
    isWanted: (run: TaskState) => boolean,
    options: WaitOptions,
  ): Promise<TaskState> {
    const subscribe = (onChange: () => void): (() => void) =>
      this.#host.runs.has(id)
        ? this.subscribe(({ kind, run }) => kind === "status" && run.id === id && onChange())
        : watchFolder(this.#folder.live, livenessPollMs, onChange);
    return lookUntil(subscribe, () => this.#require(id), isWanted, options);
  }

  #emit(event: RunEvent): void {
    for (const listener of this.#listeners) {
      try {
        listener(event);
      } catch (error) {
        process.emitWarning(error as Error);
      }
    }
    if (isFinal(event.run.status)) this.#pruner.noteEnd(event.run);
  }
}

/** Creates a registry of runs. It touches nothing on disk until it starts one. */
export function createRuntime(options: RuntimeOptions): Runtime {
  return new Runtime(options);
}

function notFound(id: string): string {
  return `There is no run "${oneLine(String(id), 50)}".`;
}
