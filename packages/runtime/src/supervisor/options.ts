import type { RuntimeOptions } from "../registry/options.js";

export interface SupervisorOptions extends RuntimeOptions {
  /** It exits after this long with nothing to do. Default: 5 s. */
  idleMs?: number;
}

export interface ConnectOptions extends SupervisorOptions {
  /**
   * A program that calls `runSupervisor` on the same `dir`. Needed only to give it `types`.
   * Default: `supervisor-main.js` beside this file, where a bundled application puts its own build
   * of `@tasks/runtime/supervisor-main`.
   */
  supervisor?: { command: string[]; env?: NodeJS.ProcessEnv };
}
