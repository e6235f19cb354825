import path from "node:path";
import { currentProcess } from "@tasks/process";
import { outputFileIn } from "../disk/output-segments.js";
import type { Request, RunFolder } from "../disk/run-folder.js";
import { RunError, requireAtLeast } from "../errors.js";
import { defaultMaxOutputBytes, smallestMaxOutputBytes } from "../limits.js";
import { isRunId, newRunId } from "../run-id.js";
import type { Execution, RunEvent, RunType } from "../run-type.js";
import { isFinal, type RunSpec, type TaskState } from "../state.js";
import { oneLine } from "../text.js";
import { settlesWithin, watchFolder } from "../waiting.js";
import { HostedRun, type Inheritance, type Surroundings } from "./hosted-run.js";
import type { RuntimeOptions } from "./options.js";
import type { Runtime } from "./runtime.js";

const defaultBackgroundAfterMs = 120_000;

/** The runs that this process executes: their slots, and what other processes ask of them. */
export class Host {
  readonly runs = new Map<string, HostedRun>();
  readonly #options: RuntimeOptions;
  readonly #folder: RunFolder;
  readonly #types: ReadonlyMap<string, RunType>;
  readonly #surroundings: Surroundings;
  readonly #waiting: (() => Promise<void>)[] = [];
  #freeSlots: number;
  #stopWatching: (() => void) | undefined;
  #isClosed = false;

  constructor(
    runtime: Runtime,
    folder: RunFolder,
    types: ReadonlyMap<string, RunType>,
    options: RuntimeOptions,
    emit: (event: RunEvent) => void,
  ) {
    requireAtLeast(options.concurrency, 1, "concurrency");
    this.#options = options;
    this.#folder = folder;
    this.#types = types;
    this.#freeSlots = options.concurrency ?? Number.POSITIVE_INFINITY;
    this.#surroundings = {
      runtime,
      folder,
      emit,
      startChild: (spec, parent) => this.start(spec, parent),
    };
  }

  async start(spec: RunSpec, parent?: HostedRun): Promise<HostedRun> {
    if (this.#isClosed) throw new RunError("closed", "The runtime is closed.");
    const type = this.#surroundings.runtime.typeOf(spec.type);
    const state = this.#firstState(type, spec, parent?.state);
    // Replacing a record costs far more than writing one: the disk is made to write it out.
    this.#folder.create(state, type.spawnsAtOnce === true && this.#freeSlots > 0);
    const run = this.#add(state, {
      env: { ...(spec.baseEnv ?? parent?.env ?? process.env), ...spec.env },
      umask: spec.umask ?? parent?.umask,
    });
    parent?.addChild(run);
    this.#surroundings.emit({ kind: "status", run: state });
    if (state.foreground) void this.#backgroundInTime(run);

    const begin = (): Promise<void> => run.begin(async () => type.start(spec, run));
    const beginInSlot = (): Promise<void> => {
      this.#freeSlots--;
      void run.finished.then(() => {
        this.#freeSlots++;
        void this.#waiting.shift()?.();
      });
      return begin();
    };
    if (type.coordinates) await begin();
    else if (this.#freeSlots > 0) await beginInSlot();
    else this.#waiting.push(beginInSlot);
    return run;
  }

  /** Takes over a run whose host died. Undefined if another process was quicker. */
  adopt(orphan: TaskState): HostedRun | undefined {
    if (this.runs.has(orphan.id) || !this.#folder.inherit(orphan)) return this.runs.get(orphan.id);
    const run = this.#add(orphan, { env: process.env });
    run.set({ host: currentProcess() });
    const type = this.#types.get(orphan.type);
    for (const id of type?.coordinates ? this.#folder.ids("live") : []) {
      const other = this.#folder.read(id);
      const child = other?.parentId === orphan.id && !isFinal(other.status) && this.adopt(other);
      if (child) run.addChild(child);
    }
    void run.begin(async (): Promise<Execution> => {
      if (type?.reattach && this.#isResumable(orphan)) return type.reattach(run);
      run.update({ endReason: "host_died" });
      throw new Error("The process that hosted it died");
    });
    this.#serveRequests();
    return run;
  }

  serve(run: HostedRun, request: Request): void {
    if (request === "stop") void run.stop("stopped");
    if (request === "pause") run.pause();
    if (request === "resume") run.resume();
    if (request === "background") run.set({ foreground: false });
  }

  async close(keepResumable: boolean): Promise<void> {
    this.#isClosed = true;
    const runs = [...this.runs.values()].filter(
      ({ state }) => !keepResumable || !this.#isResumable(state),
    );
    await Promise.all(runs.map((run) => run.stop("shutdown")));
    this.#stopWatching?.();
    this.#stopWatching = undefined;
  }

  #isResumable({ type, status, parentId }: TaskState): boolean {
    return status === "running" && parentId === undefined && !!this.#types.get(type)?.reattach;
  }

  #add(state: TaskState, inheritance: Inheritance): HostedRun {
    const run = new HostedRun(state, inheritance, this.#surroundings);
    this.runs.set(state.id, run);
    void run.finished.then(() => this.runs.delete(state.id));
    this.#stopWatching ??= watchFolder(this.#folder.requests, 500, () => this.#serveRequests());
    return run;
  }

  #serveRequests(): void {
    for (const [id, request] of this.#folder.openRequests()) {
      const run = this.runs.get(id);
      if (run && this.#folder.takeRequest(id, request)) this.serve(run, request);
    }
  }

  async #backgroundInTime(run: HostedRun): Promise<void> {
    const { autoBackground } = this.#options;
    if (!autoBackground) return;
    const afterMs = autoBackground === true ? defaultBackgroundAfterMs : autoBackground;
    if (!(await settlesWithin(run.finished, afterMs))) this.serve(run, "background");
  }

  #firstState(type: RunType, spec: RunSpec, parent: TaskState | undefined): TaskState {
    const { id = newRunId(type.letter), toolUseId, timeoutMs, foreground } = spec;
    if (!isRunId(id) || !id.startsWith(type.letter)) {
      throw new RunError("invalid_input", `"${id}" is not an id for a ${spec.type} run.`);
    }
    const maxOutputBytes =
      spec.maxOutputBytes ??
      parent?.maxOutputBytes ??
      this.#options.maxOutputBytes ??
      defaultMaxOutputBytes;
    requireAtLeast(maxOutputBytes, smallestMaxOutputBytes, "The output cap, in bytes,");
    requireAtLeast(timeoutMs, 1, "The time-out, in milliseconds,");
    const { description, ...ownFields } = type.describe(spec);
    return {
      id,
      type: spec.type,
      status: "pending",
      description: oneLine(spec.description || description, 200),
      ...ownFields,
      toolUseId,
      startTime: Date.now(),
      outputFile: outputFileIn(this.#folder.filesOf(id)),
      outputOffset: 0,
      droppedBytes: 0,
      maxOutputBytes: Math.min(maxOutputBytes, Number.MAX_SAFE_INTEGER),
      notified: false,
      starter: spec.starter ?? parent?.starter ?? this.#surroundings.runtime.starter,
      foreground,
      timeoutMs: Number.isFinite(timeoutMs) ? timeoutMs : undefined,
      cwd: path.resolve(parent?.cwd ?? "", spec.cwd ?? ""),
      parentId: parent?.id,
      host: currentProcess(),
    } as TaskState;
  }
}
