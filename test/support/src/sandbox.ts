import { spawnSync } from "node:child_process";

/** Why no sandbox can be started here, or `undefined` when one can. */
export function missingForSandbox(): string | undefined {
  const [program = "", ...args] =
    process.platform === "darwin"
      ? ["sandbox-exec", "-p", "(version 1)(allow default)"]
      : ["bwrap", "--unshare-user", "--unshare-pid", "--ro-bind", "/", "/", "--proc", "/proc"];
  const { status, stderr } = spawnSync(program, [...args, "true"], { encoding: "utf8" });
  return status === 0 ? undefined : `${program} cannot start: ${stderr?.trim() ?? "not installed"}`;
}

/** Most tests watch their agents through files outside the workspace, and need no bubblewrap. */
export const withoutSandbox = { TASKS_SANDBOX: "off" };
