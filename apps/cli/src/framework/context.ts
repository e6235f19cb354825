import {
  type OpenOptions,
  openTaskList,
  resolveSettings,
  type Settings,
  type SettingsOptions,
  type TaskList,
} from "@tasks/core";
import { reviveSupervisor } from "@tasks/runtime/revive";
import { onOutputClosed, warn } from "../terminal/output.js";
import { openStore } from "./store.js";

/** The values of the options that every command takes. */
export interface SharedValues {
  json?: boolean;
  list?: string;
  as?: string;
  dir?: string;
  databaseUrl?: string;
}

const stopSignals = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** A running command's settings, open lists, signal handling and clean-up. */
export class Context {
  readonly json: boolean;
  /** `--dir`, `--list`, `--as` and `--database-url`, as core names them. */
  readonly settingsOptions: SettingsOptions;
  /** Whether argv contained `--`. */
  readonly hasDoubleDash: boolean;
  readonly #cleanUps: (() => unknown)[] = [];
  #interruption?: AbortSignal;

  constructor(shared: SharedValues, hasDoubleDash: boolean) {
    const { json = false, dir, list, as: agent, databaseUrl } = shared;
    this.json = json;
    this.settingsOptions = { dir, list, agent, databaseUrl };
    this.hasDoubleDash = hasDoubleDash;
  }

  /** The options that another command needs to find the same list. */
  get listOptions(): string[] {
    const { dir, list } = this.settingsOptions;
    return [...(dir ? ["--dir", dir] : []), ...(list ? ["--list", list] : [])];
  }

  /** Where the list is, without opening it. */
  get settings(): Settings {
    return resolveSettings({ ...this.settingsOptions, oneShot: true });
  }

  /** Restarts the supervisor of the list's runs if it was killed. */
  async reviveRuns(): Promise<void> {
    try {
      await reviveSupervisor({ dir: this.settings.runsFolder });
    } catch {
      // Invalid settings are reported by the commands that use them.
    }
  }

  /** Opens the list until the command ends. A long-running command sets `oneShot: false`. */
  async openList(options: OpenOptions = {}): Promise<TaskList> {
    const list = await openTaskList({
      ...this.settingsOptions,
      oneShot: true,
      store: openStore,
      onWarning: warn,
      ...options,
    });
    this.atEnd(() => list.close());
    return list;
  }

  /**
   * Aborts on Ctrl-C, SIGTERM, SIGHUP or a closed stdout, with the signal's name as the reason.
   * From this call the process stays alive until the command ends. The same signal again kills it.
   */
  interruption(): AbortSignal {
    if (this.#interruption) return this.#interruption;
    const controller = new AbortController();
    const abort = (signal: NodeJS.Signals): void => controller.abort(signal);
    const keepAlive = setInterval(() => {}, 2 ** 30);
    const listener = (signal: NodeJS.Signals): void => {
      abort(signal);
      // Removed later, because signal-exit kills the process if it finds no other listener.
      setImmediate(() => process.off(signal, listener));
    };
    for (const signal of stopSignals) process.on(signal, listener);
    onOutputClosed(() => abort("SIGPIPE"));
    this.atEnd(() => {
      clearInterval(keepAlive);
      for (const signal of stopSignals) process.off(signal, listener);
    });
    this.#interruption = controller.signal;
    return controller.signal;
  }

  /** Resolves when `interruption()` aborts. */
  async interrupted(): Promise<void> {
    const signal = this.interruption();
    if (!signal.aborted) await new Promise((resolve) => signal.addEventListener("abort", resolve));
  }

  /** Runs when the command ends, however it ends. The last one given runs first. */
  atEnd(cleanUp: () => unknown): void {
    this.#cleanUps.push(cleanUp);
  }

  async close(): Promise<void> {
    for (const cleanUp of this.#cleanUps.splice(0).reverse()) await cleanUp();
  }
}
