import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import { statSync } from "node:fs";
import { identifyProcess } from "@tasks/process";
import { clip, describeError, getErrorCode, settlesWithin } from "@tasks/process/child";
import { maxResultLength } from "../base/limits.js";
import type { Execution, Fields, RunContext, SpawnOptions } from "../base/run-type.js";
import type { RunEvent, Runtime } from "../base/runtime.js";
import {
  activeMs,
  type BaseState,
  type CommandWrapper,
  type EndReason,
  finishPause,
  isFinal,
  type RunSpec,
  type StateOf,
  type TaskState,
  transition,
} from "../base/state.js";
import { setDeadline } from "../base/time.js";
import { markEnvironment } from "../processes/marker.js";
import { killGraceMs, ProcessTree } from "../processes/process-tree.js";
import { restoreRawValues } from "../processes/raw-environment.js";
import { OutputWriter } from "../storage/output-writer.js";
import type { RunFolder } from "../storage/run-folder.js";
import { RecordWriter } from "./record-writer.js";

type Changes = Partial<Omit<BaseState, "type">>;

/** What a run's processes inherit from its starter. */
export interface ProcessSettings {
  env: NodeJS.ProcessEnv;
  umask?: number;
  wrap?: CommandWrapper;
}

/** What a hosted run needs of the registry that hosts it. */
export interface HostDeps {
  runtime: Runtime;
  folder: RunFolder;
  emit(event: RunEvent): void;
  startChild(spec: RunSpec, parent: HostedRun): Promise<HostedRun>;
}

/** One run in the process that hosts it, from its start to its final record. */
export class HostedRun implements RunContext {
  readonly runtime: Runtime;
  readonly folder: string;
  readonly env: NodeJS.ProcessEnv;
  readonly umask: number | undefined;
  readonly wrap: CommandWrapper | undefined;
  /** Resolves once the final record is on disk. */
  readonly finished: Promise<void>;
  state: TaskState;

  readonly #deps: HostDeps;
  readonly #record: RecordWriter;
  readonly #tree: ProcessTree;
  readonly #abort = new AbortController();
  readonly #children = new Set<HostedRun>();
  #output: OutputWriter | undefined;
  #starting: Promise<Execution> | undefined;
  #treeEnding: Promise<void> | undefined;
  #interruption: Changes | undefined;
  #stopping: Promise<void> | undefined;
  #cancelDeadline: (() => void) | undefined;
  #abandon: (outcome: Changes) => void = () => {};

  constructor(state: TaskState, { env, umask, wrap }: ProcessSettings, deps: HostDeps) {
    this.state = state;
    this.env = env;
    this.umask = umask;
    this.wrap = wrap;
    this.runtime = deps.runtime;
    this.folder = deps.folder.getFilesFolder(state.id);
    this.#deps = deps;
    this.#record = new RecordWriter(deps.folder, () => this.state);
    this.finished = this.#record.closed;
    this.#tree = new ProcessTree(state.id);
    if (state.process) this.#tree.setRoot(state.process, false);
  }

  get signal(): AbortSignal {
    return this.#abort.signal;
  }

  /** Resolves once the work has started, or has failed to start. */
  async begin(start: () => Promise<Execution>): Promise<void> {
    if (this.signal.aborted) return;
    const abandoned = new Promise<Changes>((resolve) => {
      this.#abandon = resolve;
    });
    this.#starting = start();
    const ended = this.#starting.then((execution) => {
      if (this.state.status === "pending") this.#change(this.#toRunningState(), "status");
      this.#watchDeadline();
      return execution.ended;
    });
    void Promise.race([ended, abandoned])
      .catch((error) => ({ error: describeError(error) }))
      .then((outcome) => this.#finish(outcome));
    await Promise.race([this.#starting.catch(() => this.finished), this.finished]);
  }

  /** Every stop, timeout and shutdown goes through here. */
  stop(endReason: EndReason, error?: string): Promise<void> {
    if (!this.#interruption && !isFinal(this.state.status)) {
      this.#interruption = { endReason, error };
      this.#abort.abort();
      if (this.#starting) this.#stopping = this.#interrupt(this.#starting);
      else void this.#finish({});
    }
    return this.finished;
  }

  pause(): void {
    if (this.state.pausedAt !== undefined || this.signal.aborted) return;
    this.#tree.pause();
    for (const child of this.#children) if (child.state.process) child.pause();
    this.set({ pausedAt: Date.now() });
    this.#watchDeadline();
  }

  resume(): void {
    if (this.state.pausedAt === undefined) return;
    for (const child of this.#children) child.resume();
    this.#tree.resume();
    this.set(finishPause(this.state, Date.now()));
    this.#watchDeadline();
  }

  set(changes: Changes): void {
    this.#change({ ...this.state, ...changes }, "status");
  }

  update(fields: Fields<BaseState>, when?: "now"): void {
    this.#change({ ...this.state, ...clipLongFields(fields) }, "progress", when ?? "soon");
  }

  write(data: string | Uint8Array): void {
    if (isFinal(this.state.status) || this.#interruption?.endReason === "output_failed") return;
    try {
      this.#output ??= new OutputWriter(this.folder, this.state.maxOutputBytes);
      this.#output.write(typeof data === "string" ? Buffer.from(data) : data);
    } catch (error) {
      this.failOutput(describeError(error));
    }
  }

  reserveOutput(): number {
    const output = this.#output ?? new OutputWriter(this.folder, this.state.maxOutputBytes);
    this.#output = undefined;
    try {
      return output.makeRoom();
    } finally {
      output.close();
    }
  }

  failOutput(cause: string): void {
    void this.stop("output_failed", `Its output could not be saved: ${cause}`);
  }

  emitEvent(text: string): void {
    this.write(`${text}\n`);
    this.#deps.emit({ kind: "event", run: this.state, text });
  }

  async spawn(
    argv: string[],
    { stdio, cwd = this.state.cwd, env: extraEnv, launcher = [] }: SpawnOptions,
  ): Promise<ChildProcess> {
    this.signal.throwIfAborted();
    if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory()) {
      throw new Error(`The folder ${cwd} does not exist`);
    }
    const { spawn } = process.getBuiltinModule("node:child_process");
    const given = { argv, cwd, env: { ...this.env, ...extraEnv, PWD: cwd }, folder: this.folder };
    const wrapped = this.wrap?.(given) ?? given;
    const raw = restoreRawValues(wrapped.env);
    const [program = "", ...args] = [...raw.launcher, ...launcher, ...wrapped.argv];
    const env = markEnvironment(raw.env, this.state.id);
    const child = withUmask(this.umask, () =>
      spawn(program, args, { cwd, env, stdio, detached: true }),
    );
    if (child.pid === undefined) {
      const [error] = await once(child, "error");
      const reason = getErrorCode(error) === "ENOENT" ? "command not found" : describeError(error);
      throw new Error(`Cannot start ${program}: ${reason}`);
    }
    // A process that has already exited has no start time, but may have left children.
    const root = identifyProcess(child.pid) ?? `${child.pid}`;
    this.#tree.setRoot(root, true);
    this.#treeEnding = undefined;
    this.#change({ ...this.#toRunningState(), process: root }, "status");
    return child;
  }

  async waitForExit(child: ChildProcess): Promise<void> {
    const closed = new Promise((resolve) => child.on("close", resolve));
    await new Promise((resolve) => child.on("exit", resolve));
    // Children that it left behind would hold its pipes open.
    await this.endProcesses();
    if (await settlesWithin(closed, killGraceMs)) return;
    for (const stream of child.stdio) stream?.destroy();
  }

  endProcesses(): Promise<void> {
    if (!this.state.process) return Promise.resolve();
    this.#treeEnding ??= this.#tree.end().then(({ count, survivors, untraceable }) => {
      if (untraceable.length > 0 && this.#interruption) this.state = { ...this.state, untraceable };
      if (survivors.length > 0) this.state = { ...this.state, survivors };
      if (count > 0 && !this.#interruption && this.state.type === "local_bash") {
        this.state = { ...this.state, endedChildren: count };
      }
    });
    return this.#treeEnding;
  }

  async startChild<Spec extends RunSpec>(spec: Spec): Promise<StateOf<Spec>> {
    this.signal.throwIfAborted();
    return (await this.#deps.startChild(spec, this)).state as StateOf<Spec>;
  }

  addChild(child: HostedRun): void {
    this.#children.add(child);
    void child.finished.then(() => this.#children.delete(child));
  }

  #toRunningState(): TaskState {
    const { state } = this;
    return state.status === "pending" ? transition(state, "running", Date.now()) : state;
  }

  #change(state: TaskState, kind: "status" | "progress", when: "now" | "soon" = "now"): void {
    if (isFinal(this.state.status)) return;
    this.state = state;
    this.#record.save(when);
    this.#deps.emit({ kind, run: state });
  }

  #watchDeadline(): void {
    this.#cancelDeadline?.();
    const { timeoutMs, pausedAt, status } = this.state;
    if (timeoutMs === undefined || pausedAt !== undefined || isFinal(status)) return;
    this.#cancelDeadline = setDeadline(
      () => timeoutMs - activeMs(this.state),
      () => void this.stop("timeout", `Timed out after ${timeoutMs / 1000} s`),
    );
  }

  async #interrupt(starting: Promise<Execution>): Promise<void> {
    const recordError = (error: unknown): void => {
      this.#interruption = { ...this.#interruption, error: describeError(error) };
    };
    const asked = starting.then(
      (execution) => execution.kill?.(),
      () => {},
    );
    await settlesWithin(asked.catch(recordError), killGraceMs);
    await Promise.all([this.endProcesses().catch(recordError), this.#stopChildren()]);
    const graceMs = this.state.survivors ? 0 : killGraceMs;
    void settlesWithin(this.finished, graceMs).then((hasEnded) => {
      if (hasEnded) return;
      recordError("It did not answer the request to stop, and may still be at work");
      this.#abandon({});
    });
  }

  #stopChildren(): Promise<unknown> {
    return Promise.all(Array.from(this.#children, (child) => child.stop("stopped")));
  }

  async #finish({ endTime, ...outcome }: Changes): Promise<void> {
    this.#cancelDeadline?.();
    // A process whose stop request went unanswered may have killed the tree itself.
    if (this.#deps.folder.takeRequest(this.state.id, "stop")) {
      this.#interruption ??= { endReason: "stopped" };
    }
    await this.#stopChildren();
    if (!this.state.keepChildren || this.#interruption) {
      await this.endProcesses().catch((error) => {
        outcome.error ??= `Its processes could not be checked: ${describeError(error)}`;
      });
    }
    await this.#stopping;
    this.#output?.close();

    const changes = clipLongFields({ ...outcome, ...this.#interruption });
    const wasStopped = changes.endReason === "stopped" || changes.endReason === "shutdown";
    const status = wasStopped ? "killed" : changes.error ? "failed" : "completed";
    const { type, parentId } = this.state;
    const notified = (wasStopped && type === "local_bash") || parentId !== undefined;
    const last = this.#deps.folder.withOutputSize({ ...this.state, ...changes, notified });
    const now = Math.max(endTime ?? Date.now(), last.startTime);
    this.#change(transition(last, status, now), "status");
  }
}

function withUmask<Result>(umask: number | undefined, action: () => Result): Result {
  if (umask === undefined) return action();
  const before = process.umask(umask);
  try {
    return action();
  } finally {
    process.umask(before);
  }
}

function clipLongFields(changes: Changes): Changes {
  const { result, error } = changes;
  return {
    ...changes,
    ...(result && { result: clip(result, maxResultLength) }),
    ...(error && { error: clip(error, 2000) }),
  };
}
