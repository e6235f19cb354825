import { isFinal, isOrphan, isProcessAlive, type TaskState } from "../base/state.js";
import { RunError, StopTaskError } from "../errors.js";
import { killGraceMs, ProcessTree, termGraceMs } from "../processes/process-tree.js";
import type { HostRequest, RunFolder } from "../storage/run-folder.js";
import type { Host } from "./host.js";

type Condition = (run: TaskState) => boolean;
type Waiter = (id: string, isWanted: Condition, timeoutMs: number) => Promise<TaskState>;

const hasTakenEffect: Record<HostRequest, Condition> = {
  stop: () => false,
  pause: (run) => run.pausedAt !== undefined,
  resume: (run) => run.pausedAt === undefined,
  background: (run) => !run.foreground,
};

function isSettled(run: TaskState, request: HostRequest): boolean {
  return isFinal(run.status) || hasTakenEffect[request](run);
}

/** Stops, pauses, resumes or backgrounds a run, whichever process hosts it. */
export class Control {
  readonly #folder: RunFolder;
  readonly #host: Host;
  readonly #waitUntil: Waiter;

  constructor(folder: RunFolder, host: Host, waitUntil: Waiter) {
    this.#folder = folder;
    this.#host = host;
    this.#waitUntil = waitUntil;
  }

  async stop(found: TaskState): Promise<TaskState> {
    if (isFinal(found.status)) throw new StopTaskError("not_running", describeNotRunning(found));
    const requested = await this.#request(found, "stop", termGraceMs + 1000);
    if (isFinal(requested.status)) return requested;
    // The host may be suspended, so kill the tree here. The request file stays, so that the host
    // records a stop when it wakes.
    if (requested.process && isProcessAlive(requested)) {
      const tree = new ProcessTree(requested.id);
      tree.setRoot(requested.process, false);
      await tree.end();
    }
    const run = await this.#waitUntil(
      requested.id,
      ({ status }) => isFinal(status),
      2 * killGraceMs,
    );
    if (isFinal(run.status)) return run;
    throw createNotRespondingError(run);
  }

  async change(found: TaskState, request: Exclude<HostRequest, "stop">): Promise<TaskState> {
    if (request !== "background") requireRunningProcess(found, request);
    if (isSettled(found, request)) return found;
    const run = await this.#request(found, request, killGraceMs);
    if (isSettled(run, request)) return run;
    this.#folder.takeRequest(run.id, request);
    throw createNotRespondingError(run);
  }

  /** Sends a request to the run's host, or adopts a run that has none, and waits for the effect. */
  async #request(run: TaskState, request: HostRequest, timeoutMs: number): Promise<TaskState> {
    const hosted = isOrphan(run) ? this.#host.adopt(run) : this.#host.runs.get(run.id);
    if (hosted) this.#host.handle(hosted, request);
    else this.#folder.addRequest(run.id, request);
    if (hosted && request === "stop") await hosted.finished;
    const after = await this.#waitUntil(run.id, (seen) => isSettled(seen, request), timeoutMs);
    if (isSettled(after, request)) this.#folder.takeRequest(run.id, request);
    return after;
  }
}

function requireRunningProcess(run: TaskState, request: HostRequest): void {
  if (run.status !== "running") throw new RunError("not_running", describeNotRunning(run));
  if (run.process) return;
  throw new RunError(
    "not_a_process",
    `Run ${run.id} is a ${run.type}, with no process to ${request}.`,
  );
}

function describeNotRunning(run: TaskState): string {
  return `Run ${run.id} is not running: its status is ${run.status}.`;
}

function createNotRespondingError(run: TaskState): RunError {
  return new RunError(
    "host_not_responding",
    `The host of run ${run.id}, ${run.host}, does not answer.`,
  );
}
