import path from "node:path";
import type { Runtime } from "../base/runtime.js";
import { isOrphan, type RunSpec, type StateOf, type TaskState } from "../base/state.js";
import { withoutMarker } from "../processes/marker.js";
import { Registry } from "../registry/registry.js";
import type { ConnectOptions } from "./options.js";
import { callSupervisor } from "./rpc-client.js";

class SupervisedRuntime extends Registry {
  readonly #options: ConnectOptions;
  #starting: Promise<unknown> | undefined;

  constructor(options: ConnectOptions) {
    super(options);
    this.#options = { ...options, dir: this.dir };
  }

  override async start<Spec extends RunSpec>(spec: Spec): Promise<StateOf<Spec>> {
    if (!isPlainData({ ...spec, env: undefined, baseEnv: undefined })) return super.start(spec);
    // Bad input is refused here, with no supervisor started for it.
    this.validate(spec);
    const id = spec.id ?? this.newId(spec.type);
    const request = {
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
    return (await callSupervisor(this.#options, request, () => this.get(id))) as StateOf<Spec>;
  }

  override async run<Spec extends RunSpec>(spec: Spec): Promise<StateOf<Spec>> {
    return (await this.wait((await this.start(spec)).id)) as StateOf<Spec>;
  }

  override async get(id: string): Promise<TaskState | undefined> {
    const run = await super.get(id);
    if (!run || !isOrphan(run)) return run;
    // The run can be read and stopped even where no supervisor can be started.
    this.#starting ??= callSupervisor(this.#options, {}).catch(() => {});
    await this.#starting;
    this.#starting = undefined;
    return super.get(id);
  }
}

/**
 * A runtime whose runs outlive this process. They are hosted by a supervisor, which is started when
 * needed and exits when idle. A spec that is not plain data is still hosted here.
 */
export function connectRuntime(options: ConnectOptions): Runtime {
  return new SupervisedRuntime(options);
}

function isPlainData(value: unknown): boolean {
  if (Object(value) !== value) return true;
  const isPlain = Array.isArray(value) || Object.getPrototypeOf(value) === Object.prototype;
  return isPlain && Object.values(value as object).every(isPlainData);
}
