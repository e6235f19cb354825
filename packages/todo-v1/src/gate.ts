/** Inputs of `chooseTaskVersion`. */
export interface GateOptions {
  /** Whether a person is at the host's terminal. */
  isInteractive: boolean;
  /** Default: `process.env`. */
  env?: Record<string, string | undefined>;
}

/**
 * Which tools a host offers: `TodoWrite` (v1) or the task list's (v2), never both. It is v2 if the
 * host is interactive, or if `CLAUDE_CODE_ENABLE_TASKS` is `1`, `true`, `yes` or `on`.
 */
export function chooseTaskVersion({ isInteractive, env = process.env }: GateOptions): "v1" | "v2" {
  const isEnabled = /^(1|true|yes|on)$/i.test(env.CLAUDE_CODE_ENABLE_TASKS?.trim() ?? "");
  return isEnabled || isInteractive ? "v2" : "v1";
}
