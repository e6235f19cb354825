import { closeSync, openSync, readFileSync } from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { causeOf, RunError } from "../errors.js";
import { markerVariable } from "../processes/process-tree.js";
import { isOrphan, Runtime } from "../registry/runtime.js";
import type { RunSpec, StateOf, TaskState } from "../state.js";
import { oneLine } from "../text.js";
import { settlesWithin } from "../waiting.js";
import { type Answer, dial, makeSupervisorFolder, type Question, receive } from "./socket.js";
import type { SupervisorOptions } from "./supervisor.js";

export interface ConnectOptions extends SupervisorOptions {
  /**
   * A program that calls `runSupervisor` on the same `dir`. Needed only to give it `types`.
   * Default: `supervisor-main.js` beside this file, where a bundled application puts its own build
   * of `@tasks/runtime/supervisor-main`.
   */
  supervisor?: { command: string[]; env?: NodeJS.ProcessEnv };
}

const launchMs = 30_000;
const mostAttempts = 4;

class SupervisedRuntime extends Runtime {
  readonly #options: ConnectOptions;
  #waking: Promise<unknown> | undefined;

  constructor(options: ConnectOptions) {
    super(options);
    this.#options = options;
  }

  override async start<Spec extends RunSpec>(spec: Spec): Promise<StateOf<Spec>> {
    if (!isPlainData({ ...spec, env: undefined, baseEnv: undefined })) return super.start(spec);
    // Bad input is refused here, with no supervisor started for it.
    this.typeOf(spec.type).describe(spec);
    const id = spec.id ?? this.newId(spec.type);
    const question = {
      spec: {
        ...spec,
        id,
        starter: spec.starter ?? this.starter,
        maxOutputBytes: spec.maxOutputBytes ?? this.#options.maxOutputBytes,
        cwd: path.resolve(spec.cwd ?? ""),
        baseEnv: withoutMarker({ ...(spec.baseEnv ?? process.env), ...spec.env }),
        env: undefined,
        umask: spec.umask ?? process.umask(),
      },
    };
    // A supervisor that died before it answered may have started the run, which must not run twice.
    return (await this.#ask(question, () => this.get(id))) as StateOf<Spec>;
  }

  override async run<Spec extends RunSpec>(spec: Spec): Promise<StateOf<Spec>> {
    return (await this.wait((await this.start(spec)).id)) as StateOf<Spec>;
  }

  override async get(id: string): Promise<TaskState | undefined> {
    const run = await super.get(id);
    if (!run || !isOrphan(run)) return run;
    // The run can be read and stopped even where no supervisor can be started.
    this.#waking ??= this.#ask({}).catch(() => {});
    await this.#waking;
    this.#waking = undefined;
    return super.get(id);
  }

  async #ask(
    question: Question,
    findEffect?: () => Promise<TaskState | undefined>,
  ): Promise<TaskState | undefined> {
    let folder: string;
    try {
      folder = makeSupervisorFolder(this.dir);
    } catch (error) {
      throw new RunError("storage_failed", `Cannot keep runs in ${this.dir}: ${causeOf(error)}`);
    }
    const log = path.join(folder, "log");
    for (let attempt = 0; attempt < mostAttempts; attempt++) {
      const socket = (await dial(folder)) ?? (await this.#launch(log).then(() => dial(folder)));
      if (!socket) continue;
      const answer = await receive<Answer>(socket.end(JSON.stringify(question)));
      if (answer?.error) throw new RunError(answer.error.code, answer.error.message);
      if (answer) return answer.run;
      const effect = await findEffect?.();
      if (effect) return effect;
    }
    const reason = oneLine(readFileSync(log, { encoding: "utf8", flag: "a+" }), 1000);
    throw new RunError("supervisor_unavailable", `The supervisor does not start. ${reason}`.trim());
  }

  /** Resolves when the supervisor listens, or has exited. */
  async #launch(log: string): Promise<void> {
    const { spawn } = process.getBuiltinModule("node:child_process");
    const { command, env } = this.#options.supervisor ?? { command: this.#ownSupervisor() };
    const stderr = openSync(log, "w", 0o600);
    // The shell exits at once. With no parent, session or marker of ours, the supervisor is no part
    // of any run that this process is in.
    const shell = spawn("/bin/sh", ["-c", '"$@" &', "sh", ...command], {
      detached: true,
      env: withoutMarker({ ...process.env, ...env }),
      stdio: ["ignore", "pipe", stderr],
    });
    closeSync(stderr);
    const heard = new Promise((resolve) => {
      shell.on("error", resolve).stdout?.on("data", resolve).on("close", resolve);
    });
    await settlesWithin(heard, launchMs);
    shell.stdout?.destroy();
  }

  #ownSupervisor(): string[] {
    const { concurrency, autoBackground, retention, idleMs } = this.#options;
    const options = { dir: this.dir, concurrency, autoBackground, retention, idleMs };
    const program = fileURLToPath(new URL("./supervisor-main.js", import.meta.url));
    return [process.execPath, program, JSON.stringify(options)];
  }
}

/**
 * A runtime whose runs outlive this process. They are hosted by a supervisor, which is started when
 * needed and leaves when idle. A spec that is not plain data is still hosted here.
 */
export function connectRuntime(options: ConnectOptions): Runtime {
  return new SupervisedRuntime(options);
}

function withoutMarker(environment: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return { ...environment, [markerVariable]: undefined };
}

function isPlainData(value: unknown): boolean {
  if (Object(value) !== value) return true;
  const isPlain = Array.isArray(value) || Object.getPrototypeOf(value) === Object.prototype;
  return isPlain && Object.values(value as object).every(isPlainData);
}
