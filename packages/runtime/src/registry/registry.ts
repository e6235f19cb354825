import { oneLine } from "@tasks/process/child";
import type { RunType } from "../base/run-type.js";
import type {
  Cleaned,
  LiveRuns,
  OutputRange,
  ReadOptions,
  RunEvent,
  RunNotification,
  RunOutput,
  Runtime,
  Stopped,
} from "../base/runtime.js";
import {
  isFinal,
  isOrphan,
  isProcessAlive,
  type RunSpec,
  type RunTypeName,
  type StateOf,
  type TaskState,
} from "../base/state.js";
import { type WaitOptions, watchFolder, watchUntil } from "../base/watch.js";
import { RunError, StopTaskError } from "../errors.js";
import { createTypeTable } from "../run-types/index.js";
import { checkRange, readOutput } from "../storage/output-reader.js";
import { Pruner } from "../storage/prune.js";
import { RunFolder } from "../storage/run-folder.js";
import { createRunId } from "../storage/run-id.js";
import { Control } from "./control.js";
import { getRunType, Host } from "./host.js";
import { LiveRunsView } from "./live-runs.js";
import { createNotification, notificationTailBytes } from "./notification.js";
import type { RuntimeOptions } from "./options.js";

/** How often a wait checks whether the run's host has died, which raises no event. */
const livenessPollMs = 250;

/** The `Runtime` that hosts its runs in this process. */
export class Registry implements Runtime {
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
    this.#types = createTypeTable(options.types);
    this.#pruner = new Pruner(this.#folder, options.retention);
    this.#host = new Host(this, this.#folder, this.#types, options, (event) => this.#emit(event));
    this.#control = new Control(this.#folder, this.#host, (id, isWanted, timeoutMs) =>
      this.#waitUntil(id, isWanted, { timeoutMs }),
    );
  }

  newId(type: RunTypeName): string {
    return createRunId(getRunType(this.#types, type).letter);
  }

  async start<Spec extends RunSpec>(spec: Spec): Promise<StateOf<Spec>> {
    return (await this.#host.start(spec)).state as StateOf<Spec>;
  }

  async run<Spec extends RunSpec>(spec: Spec): Promise<StateOf<Spec>> {
    const run = await this.#host.start(spec);
    await run.finished;
    return run.state as StateOf<Spec>;
  }

  async get(id: string): Promise<TaskState | undefined> {
    const run = this.#read(id);
    if (!run || !isOrphan(run)) return run;
    const type = this.#types.get(run.type);
    if (type?.isStillRunning?.(run, this.#folder.getFilesFolder(id)) ?? isProcessAlive(run))
      return run;
    await this.#host.adopt(run)?.finished;
    return this.#read(id);
  }

  ids(): string[] {
    return [...new Set([...this.#folder.ids("live"), ...this.#folder.ids("ended")])];
  }

  async list({ all = false, last }: { all?: boolean; last?: number } = {}): Promise<TaskState[]> {
    // Live runs are listed first, so a run that ends between the two listings is not missed.
    const live = this.#folder.ids("live");
    const ids = [...new Set([...live, ...(all ? this.#folder.listLastEnded(last) : [])])];
    const runs = await Promise.all(ids.map((id) => this.get(id)));
    return runs
      .filter((run): run is TaskState => run !== undefined && (all || !isFinal(run.status)))
      .sort((first, second) => first.startTime - second.startTime);
  }

  wait(id: string, options: WaitOptions = {}): Promise<TaskState> {
    return this.#waitUntil(id, (run) => isFinal(run.status), options);
  }

  waitInForeground(id: string, options: WaitOptions = {}): Promise<TaskState> {
    return this.#waitUntil(id, (run) => isFinal(run.status) || !run.foreground, options);
  }

  async read(id: string, options: ReadOptions = {}): Promise<RunOutput> {
    checkRange(options);
    const { wait, timeoutMs = 30_000, signal } = options;
    const run = wait ? await this.wait(id, { timeoutMs, signal }) : await this.#require(id);
    const hasEnded = isFinal(run.status);
    return {
      retrievalStatus: hasEnded ? "success" : wait ? "timeout" : "not_ready",
      run,
      ...readOutput(this.#folder.getFilesFolder(id), options, hasEnded),
    };
  }

  async *follow(id: string, options: OutputRange & WaitOptions = {}): AsyncGenerator<RunOutput> {
    const { maxBytes, signal, timeoutMs = Number.POSITIVE_INFINITY } = options;
    const deadline = performance.now() + timeoutMs;
    for (let { offset } = options; ; ) {
      const page = await watchUntil(
        (onChange) => watchFolder(this.#folder.getFilesFolder(id), livenessPollMs, onChange),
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

  async stopTask(id: string): Promise<Stopped> {
    const found = await this.get(id);
    if (!found) throw new StopTaskError("not_found", describeNotFound(id));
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

  async pause(id: string): Promise<TaskState> {
    return this.#control.change(await this.#require(id), "pause");
  }

  async resume(id: string): Promise<TaskState> {
    return this.#control.change(await this.#require(id), "resume");
  }

  async background(id: string): Promise<TaskState> {
    return this.#control.change(await this.#require(id), "background");
  }

  async takeNotifications({
    starter = this.starter,
    maxBytes = Number.POSITIVE_INFINITY,
  } = {}): Promise<RunNotification[]> {
    const notifications: RunNotification[] = [];
    let freeBytes = maxBytes;
    for (const id of this.#folder.listUnreadIds(starter)) {
      const run = await this.get(id);
      if (!run || !isFinal(run.status)) continue;
      const tail = readOutput(
        this.#folder.getFilesFolder(id),
        { maxBytes: notificationTailBytes },
        true,
      );
      const notification = createNotification({ ...run, notified: true }, tail.output);
      freeBytes -= Buffer.byteLength(notification.text) + 2;
      if (freeBytes < 0) break;
      if (this.#folder.takeUnread(run)) notifications.push(notification);
    }
    return notifications.sort(
      (first, second) => (first.run.endTime ?? 0) - (second.run.endTime ?? 0),
    );
  }

  subscribe(listener: (event: RunEvent) => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  watch(onChange: () => void): () => void {
    return watchFolder(this.#folder.live, 1000, onChange);
  }

  live({ all = false } = {}): LiveRuns {
    return new LiveRunsView(this, all);
  }

  recover(): void {
    for (const id of this.#folder.ids("live")) {
      const run = this.#read(id);
      if (run && isOrphan(run)) this.#host.adopt(run);
    }
  }

  async clean({
    olderThanMs = 0,
    ids,
  }: {
    olderThanMs?: number;
    ids?: string[];
  } = {}): Promise<Cleaned> {
    await this.list();
    return this.#pruner.clean(olderThanMs, ids);
  }

  /** Throws what `start` would throw for a spec that is not valid. */
  protected validate(spec: RunSpec): void {
    getRunType(this.#types, spec.type).describe(spec);
  }

  /** The unfinished runs that this runtime hosts. */
  listHostedRuns(): TaskState[] {
    return Array.from(this.#host.runs.values(), (run) => run.state);
  }

  async close({ keepResumable = false } = {}): Promise<void> {
    await this.#host.close(keepResumable);
    this.#pruner.close();
  }

  #read(id: string): TaskState | undefined {
    const hosted = this.#host.runs.get(id)?.state;
    return hosted ? this.#folder.withOutputSize(hosted) : this.#folder.read(id);
  }

  async #require(id: string): Promise<TaskState> {
    const run = await this.get(id);
    if (!run) throw new RunError("not_found", describeNotFound(id));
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
    return watchUntil(subscribe, () => this.#require(id), isWanted, options);
  }

  #emit(event: RunEvent): void {
    for (const listener of this.#listeners) {
      try {
        listener(event);
      } catch (error) {
        process.emitWarning(error as Error);
      }
    }
    if (isFinal(event.run.status)) this.#pruner.onRunEnded(event.run);
  }
}

/** Creates a runtime. Nothing is written to disk until it starts a run. */
export function createRuntime(options: RuntimeOptions): Runtime {
  return new Registry(options);
}

function describeNotFound(id: string): string {
  return `There is no run "${oneLine(String(id), 50)}".`;
}
