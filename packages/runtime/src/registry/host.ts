import path from "node:path";
import { currentProcess } from "@tasks/process";
import { oneLine, settlesWithin } from "@tasks/process/child";
import { defaultMaxOutputBytes, minOutputCapBytes } from "../base/limits.js";
import type { Execution, RunType } from "../base/run-type.js";
import type { RunEvent, Runtime } from "../base/runtime.js";
import { isFinal, type RunSpec, type TaskState } from "../base/state.js";
import { watchFolder } from "../base/watch.js";
import { RunError, requireAtLeast, requireLabels } from "../errors.js";
import { getOutputFile } from "../storage/output-segments.js";
import type { HostRequest, RunFolder } from "../storage/run-folder.js";
import { createRunId, isRunId } from "../storage/run-id.js";
import { type HostDeps, HostedRun, type ProcessSettings } from "./hosted-run.js";
import type { RuntimeOptions } from "./options.js";

const defaultBackgroundAfterMs = 120_000;

/** Throws `unsupported_type` if the type is unknown or switched off. */
export function getRunType(types: ReadonlyMap<string, RunType>, name: string): RunType {
  const type = types.get(name);
  if (type) return type;
  throw new RunError("unsupported_type", `Runs of type "${name}" are not available here.`);
}

/** Executes this process's runs, within the concurrency limit, and handles requests about them. */
export class Host {
  readonly runs = new Map<string, HostedRun>();
  readonly #options: RuntimeOptions;
  readonly #folder: RunFolder;
  readonly #types: ReadonlyMap<string, RunType>;
  readonly #deps: HostDeps;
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
    this.#deps = {
      runtime,
      folder,
      emit,
      startChild: (spec, parent) => this.start(spec, parent),
    };
  }

  async start(spec: RunSpec, parent?: HostedRun): Promise<HostedRun> {
    if (this.#isClosed) throw new RunError("closed", "The runtime is closed.");
    const type = getRunType(this.#types, spec.type);
    const state = this.#createState(type, spec, parent?.state);
    // Skip the pending record where possible: replacing a file makes the file system flush it.
    this.#folder.create(state, type.spawnsImmediately === true && this.#freeSlots > 0);
    const run = this.#add(state, {
      env: { ...(spec.baseEnv ?? parent?.env ?? process.env), ...spec.env },
      umask: spec.umask ?? parent?.umask,
      wrap: spec.wrap ?? parent?.wrap,
    });
    parent?.addChild(run);
    this.#deps.emit({ kind: "status", run: state });
    if (state.foreground) void this.#scheduleBackground(run);

    const begin = (): Promise<void> => run.begin(async () => type.start(spec, run));
    const beginInSlot = (): Promise<void> => {
      this.#freeSlots--;
      void run.finished.then(() => {
        this.#freeSlots++;
        void this.#waiting.shift()?.();
      });
      return begin();
    };
    if (type.isCoordinator) await begin();
    else if (this.#freeSlots > 0) await beginInSlot();
    else this.#waiting.push(beginInSlot);
    return run;
  }

  /** Takes over a run whose host died. Undefined if another process was quicker. */
  adopt(orphan: TaskState): HostedRun | undefined {
    if (this.runs.has(orphan.id) || !this.#folder.takeOver(orphan)) return this.runs.get(orphan.id);
    const run = this.#add(orphan, { env: process.env });
    run.set({ host: currentProcess() });
    const type = this.#types.get(orphan.type);
    for (const id of type?.isCoordinator ? this.#folder.ids("live") : []) {
      const other = this.#folder.read(id);
      const child = other?.parentId === orphan.id && !isFinal(other.status) && this.adopt(other);
      if (child) run.addChild(child);
    }
    void run.begin(async (): Promise<Execution> => {
      if (type?.reattach && this.#isResumable(orphan)) return type.reattach(run);
      run.update({ endReason: "host_died" });
      throw new Error("The process that hosted it died");
    });
    this.#handleRequests();
    return run;
  }

  handle(run: HostedRun, request: HostRequest): void {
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

  #add(state: TaskState, processSettings: ProcessSettings): HostedRun {
    const run = new HostedRun(state, processSettings, this.#deps);
    this.runs.set(state.id, run);
    void run.finished.then(() => this.runs.delete(state.id));
    this.#stopWatching ??= watchFolder(this.#folder.requests, 500, () => this.#handleRequests());
    return run;
  }

  #handleRequests(): void {
    for (const [id, request] of this.#folder.listRequests()) {
      const run = this.runs.get(id);
      if (run && this.#folder.takeRequest(id, request)) this.handle(run, request);
    }
  }

  async #scheduleBackground(run: HostedRun): Promise<void> {
    const { autoBackground } = this.#options;
    if (!autoBackground) return;
    const afterMs = autoBackground === true ? defaultBackgroundAfterMs : autoBackground;
    if (!(await settlesWithin(run.finished, afterMs))) this.handle(run, "background");
  }

  #createState(type: RunType, spec: RunSpec, parent: TaskState | undefined): TaskState {
    const { id = createRunId(type.letter), toolUseId, labels, timeoutMs, foreground } = spec;
    if (!isRunId(id) || !id.startsWith(type.letter)) {
      throw new RunError("invalid_input", `"${id}" is not an id for a ${spec.type} run.`);
    }
    const maxOutputBytes =
      spec.maxOutputBytes ??
      parent?.maxOutputBytes ??
      this.#options.maxOutputBytes ??
      defaultMaxOutputBytes;
    requireAtLeast(maxOutputBytes, minOutputCapBytes, "The output cap, in bytes,");
    requireAtLeast(timeoutMs, 1, "The time-out, in milliseconds,");
    requireLabels(labels);
    const { description, ...ownFields } = type.describe(spec);
    return {
      id,
      type: spec.type,
      status: "pending",
      description: oneLine(spec.description || description, 200),
      ...ownFields,
      toolUseId,
      labels: labels && { ...labels },
      startTime: Date.now(),
      outputFile: getOutputFile(this.#folder.getFilesFolder(id)),
      outputOffset: 0,
      droppedBytes: 0,
      maxOutputBytes: Math.min(maxOutputBytes, Number.MAX_SAFE_INTEGER),
      notified: false,
      starter: spec.starter ?? parent?.starter ?? this.#deps.runtime.starter,
      foreground,
      timeoutMs: Number.isFinite(timeoutMs) ? timeoutMs : undefined,
      cwd: path.resolve(parent?.cwd ?? "", spec.cwd ?? ""),
      parentId: parent?.id,
      host: currentProcess(),
    } as TaskState;
  }
}
