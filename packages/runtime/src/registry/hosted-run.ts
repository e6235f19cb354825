import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import { statSync } from "node:fs";
import { identifyProcess } from "@tasks/process";
import { OutputWriter } from "../disk/output-writer.js";
import type { RunFolder } from "../disk/run-folder.js";
import { causeOf, systemCodeOf } from "../errors.js";
import { longestResult } from "../limits.js";
import { markEnvironment } from "../processes/marker.js";
import { killGraceMs, ProcessTree } from "../processes/process-tree.js";
import type { Execution, Fields, RunContext, RunEvent, SpawnOptions } from "../run-type.js";
import {
  activeMs,
  type BaseState,
  type EndReason,
  endOfPause,
  isFinal,
  type RunSpec,
  type StateOf,
  type TaskState,
  transition,
} from "../state.js";
import { clip } from "../text.js";
import { longestDelayMs, settlesWithin } from "../waiting.js";
import { RecordKeeper } from "./record-keeper.js";
import type { Runtime } from "./runtime.js";

type Changes = Partial<Omit<BaseState, "type">>;

/** What a run's processes get from its starter. */
export interface Inheritance {
  env: NodeJS.ProcessEnv;
  umask?: number;
}

/** What a hosted run needs of the registry that hosts it. */
export interface Surroundings {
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
  /** Resolves once the end is on disk. */
  readonly finished: Promise<void>;
  state: TaskState;

  readonly #surroundings: Surroundings;
  readonly #record: RecordKeeper;
  readonly #tree: ProcessTree;
  readonly #abort = new AbortController();
  readonly #children = new Set<HostedRun>();
  #output: OutputWriter | undefined;
  #starting: Promise<Execution> | undefined;
  #treeEnding: Promise<void> | undefined;
  #interruption: Changes | undefined;
  #stopping: Promise<void> | undefined;
  #deadline: NodeJS.Timeout | undefined;
  #giveUp: (outcome: Changes) => void = () => {};

  constructor(state: TaskState, { env, umask }: Inheritance, surroundings: Surroundings) {
    this.state = state;
    this.env = env;
    this.umask = umask;
    this.runtime = surroundings.runtime;
    this.folder = surroundings.folder.filesOf(state.id);
    this.#surroundings = surroundings;
    this.#record = new RecordKeeper(surroundings.folder, () => this.state);
    this.finished = this.#record.closed;
    this.#tree = new ProcessTree(state.id);
    if (state.process) this.#tree.setRoot(state.process, false);
  }

  get signal(): AbortSignal {
    return this.#abort.signal;
  }

  /** Resolves once the work is under way, or has failed to start. */
  async begin(start: () => Promise<Execution>): Promise<void> {
    if (this.signal.aborted) return;
    const givenUp = new Promise<Changes>((resolve) => {
      this.#giveUp = resolve;
    });
    this.#starting = start();
    const ended = this.#starting.then((execution) => {
      if (this.state.status === "pending") this.#change(this.#running(), "status");
      this.#watchDeadline();
      return execution.ended;
    });
    void Promise.race([ended, givenUp])
      .catch((error) => ({ error: causeOf(error) }))
      .then((outcome) => this.#conclude(outcome));
    await Promise.race([this.#starting.catch(() => this.finished), this.finished]);
  }

  /** Stop, time-out and shutdown all come here. */
  stop(endReason: EndReason, error?: string): Promise<void> {
    if (!this.#interruption && !isFinal(this.state.status)) {
      this.#interruption = { endReason, error };
      this.#abort.abort();
      if (this.#starting) this.#stopping = this.#interrupt(this.#starting);
      else void this.#conclude({});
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
    this.set(endOfPause(this.state, Date.now()));
    this.#watchDeadline();
  }

  set(changes: Changes): void {
    this.#change({ ...this.state, ...changes }, "status");
  }

  update(fields: Fields<BaseState>, when?: "now"): void {
    this.#change({ ...this.state, ...bounded(fields) }, "progress", when ?? "soon");
  }

  write(data: string | Uint8Array): void {
    if (isFinal(this.state.status) || this.#interruption?.endReason === "output_failed") return;
    try {
      this.#output ??= new OutputWriter(this.folder, this.state.maxOutputBytes);
      this.#output.write(typeof data === "string" ? Buffer.from(data) : data);
    } catch (error) {
      this.failOutput(causeOf(error));
    }
  }

  lendOutput(): number {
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

  raise(text: string): void {
    this.write(`${text}\n`);
    this.#surroundings.emit({ kind: "event", run: this.state, text });
  }

  async spawn(
    [program = "", ...args]: string[],
    { stdio, cwd = this.state.cwd, env: extraEnv }: SpawnOptions,
  ): Promise<ChildProcess> {
    this.signal.throwIfAborted();
    if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory()) {
      throw new Error(`The folder ${cwd} does not exist`);
    }
    const { spawn } = process.getBuiltinModule("node:child_process");
    const env = markEnvironment({ ...this.env, ...extraEnv, PWD: cwd }, this.state.id);
    const child = withUmask(this.umask, () =>
      spawn(program, args, { cwd, env, stdio, detached: true }),
    );
    if (child.pid === undefined) {
      const [error] = await once(child, "error");
      const reason = systemCodeOf(error) === "ENOENT" ? "command not found" : causeOf(error);
      throw new Error(`Cannot start ${program}: ${reason}`);
    }
    // One that has exited already has no start time, but may have left children.
    const root = identifyProcess(child.pid) ?? `${child.pid}`;
    this.#tree.setRoot(root, true);
    this.#treeEnding = undefined;
    this.#change({ ...this.#running(), process: root }, "status");
    return child;
  }

  async exitOf(child: ChildProcess): Promise<void> {
    const closed = new Promise((resolve) => child.on("close", resolve));
    await new Promise((resolve) => child.on("exit", resolve));
    // Children that it left behind would hold its pipes open.
    await this.endProcesses();
    if (await settlesWithin(closed, killGraceMs)) return;
    for (const stream of child.stdio) stream?.destroy();
  }

  endProcesses(): Promise<void> {
    if (!this.state.process) return Promise.resolve();
    this.#treeEnding ??= this.#tree.end().then(({ count, survivors }) => {
      if (survivors.length > 0) this.state = { ...this.state, survivors };
      if (count > 0 && !this.#interruption && this.state.type === "local_bash") {
        this.state = { ...this.state, endedChildren: count };
      }
    });
    return this.#treeEnding;
  }

  async startChild<Spec extends RunSpec>(spec: Spec): Promise<StateOf<Spec>> {
    this.signal.throwIfAborted();
    return (await this.#surroundings.startChild(spec, this)).state as StateOf<Spec>;
  }

  addChild(child: HostedRun): void {
    this.#children.add(child);
    void child.finished.then(() => this.#children.delete(child));
  }

  #running(): TaskState {
    const { state } = this;
    return state.status === "pending" ? transition(state, "running", Date.now()) : state;
  }

  #change(state: TaskState, kind: "status" | "progress", when: "now" | "soon" = "now"): void {
    if (isFinal(this.state.status)) return;
    this.state = state;
    this.#record.save(when);
    this.#surroundings.emit({ kind, run: state });
  }

  #watchDeadline(): void {
    clearTimeout(this.#deadline);
    const { timeoutMs, pausedAt, status } = this.state;
    if (timeoutMs === undefined || pausedAt !== undefined || isFinal(status)) return;
    const remainingMs = Math.max(timeoutMs - activeMs(this.state), 1);
    this.#deadline = setTimeout(
      () => {
        if (remainingMs > longestDelayMs) this.#watchDeadline();
        else void this.stop("timeout", `Timed out after ${timeoutMs / 1000} s`);
      },
      Math.min(remainingMs, longestDelayMs),
    );
  }

  async #interrupt(starting: Promise<Execution>): Promise<void> {
    const note = (error: unknown): void => {
      this.#interruption = { ...this.#interruption, error: causeOf(error) };
    };
    const asked = starting.then(
      (execution) => execution.kill?.(),
      () => {},
    );
    await settlesWithin(asked.catch(note), killGraceMs);
    await Promise.all([this.endProcesses().catch(note), this.#stopChildren()]);
    const graceMs = this.state.survivors ? 0 : killGraceMs;
    void settlesWithin(this.finished, graceMs).then((hasEnded) => {
      if (hasEnded) return;
      note("It did not answer the request to stop, and may still be at work");
      this.#giveUp({});
    });
  }

  #stopChildren(): Promise<unknown> {
    return Promise.all(Array.from(this.#children, (child) => child.stop("stopped")));
  }

  async #conclude({ endTime, ...outcome }: Changes): Promise<void> {
    clearTimeout(this.#deadline);
    // A process that got no answer to its request may have killed the tree itself.
    if (this.#surroundings.folder.takeRequest(this.state.id, "stop")) {
      this.#interruption ??= { endReason: "stopped" };
    }
    await this.#stopChildren();
    if (!this.state.keepChildren || this.#interruption) {
      await this.endProcesses().catch((error) => {
        outcome.error ??= `Its processes could not be checked: ${causeOf(error)}`;
      });
    }
    await this.#stopping;
    this.#output?.close();

    const changes = bounded({ ...outcome, ...this.#interruption });
    const wasStopped = changes.endReason === "stopped" || changes.endReason === "shutdown";
    const status = wasStopped ? "killed" : changes.error ? "failed" : "completed";
    const { type, parentId } = this.state;
    const notified = (wasStopped && type === "local_bash") || parentId !== undefined;
    const last = this.#surroundings.folder.measured({ ...this.state, ...changes, notified });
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

function bounded(changes: Changes): Changes {
  const { result, error } = changes;
  return {
    ...changes,
    ...(result && { result: clip(result, longestResult) }),
    ...(error && { error: clip(error, 2000) }),
  };
}
