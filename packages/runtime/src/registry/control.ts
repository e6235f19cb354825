import type { Request, RunFolder } from "../disk/run-folder.js";
import { RunError, StopTaskError } from "../errors.js";
import { killGraceMs, ProcessTree, termGraceMs } from "../processes/process-tree.js";
import { isFinal, isOrphan, isProcessAlive, type TaskState } from "../state.js";
import type { Host } from "./host.js";

type Condition = (run: TaskState) => boolean;
type Waiter = (id: string, isWanted: Condition, timeoutMs: number) => Promise<TaskState>;

const hasTakenEffect: Record<Request, Condition> = {
  stop: () => false,
  pause: (run) => run.pausedAt !== undefined,
  resume: (run) => run.pausedAt === undefined,
  background: (run) => !run.foreground,
};

function isSettled(run: TaskState, request: Request): boolean {
  return isFinal(run.status) || hasTakenEffect[request](run);
}

/** Has a run stopped, paused, resumed or sent to the background, whichever process hosts it. */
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
    if (isFinal(found.status)) throw new StopTaskError("not_running", notRunning(found));
    const asked = await this.#request(found, "stop", termGraceMs + 1000);
    if (isFinal(asked.status)) return asked;
    // Its host may be suspended. The request stays, for the host to record when it wakes.
    if (asked.process && isProcessAlive(asked)) {
      const tree = new ProcessTree(asked.id);
      tree.setRoot(asked.process, false);
      await tree.end();
    }
    const run = await this.#waitUntil(asked.id, ({ status }) => isFinal(status), 2 * killGraceMs);
    if (isFinal(run.status)) return run;
    throw notResponding(run);
  }

  async change(found: TaskState, request: Exclude<Request, "stop">): Promise<TaskState> {
    if (request !== "background") requireLivingProcess(found, request);
    if (isSettled(found, request)) return found;
    const run = await this.#request(found, request, killGraceMs);
    if (isSettled(run, request)) return run;
    this.#folder.takeRequest(run.id, request);
    throw notResponding(run);
  }

  /** Has a run's host do something, becoming its host if it has none, and waits for the effect. */
  async #request(run: TaskState, request: Request, timeoutMs: number): Promise<TaskState> {
    const hosted = isOrphan(run) ? this.#host.adopt(run) : this.#host.runs.get(run.id);
    if (hosted) this.#host.serve(hosted, request);
    else this.#folder.ask(run.id, request);
    if (hosted && request === "stop") await hosted.finished;
    const after = await this.#waitUntil(run.id, (seen) => isSettled(seen, request), timeoutMs);
    if (isSettled(after, request)) this.#folder.takeRequest(run.id, request);
    return after;
  }
}

function requireLivingProcess(run: TaskState, request: Request): void {
  if (run.status !== "running") throw new RunError("not_running", notRunning(run));
  if (run.process) return;
  throw new RunError(
    "not_a_process",
    `Run ${run.id} is a ${run.type}, with no process to ${request}.`,
  );
}

function notRunning(run: TaskState): string {
  return `Run ${run.id} is not running: its status is ${run.status}.`;
}

function notResponding(run: TaskState): RunError {
  return new RunError(
    "host_not_responding",
    `The host of run ${run.id}, ${run.host}, does not answer.`,
  );
}
