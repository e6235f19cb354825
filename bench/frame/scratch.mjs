import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";

export const checkout = fileURLToPath(new URL("../..", import.meta.url));
export const cliOf = (folder) => path.resolve(folder, "apps/cli/dist/bin.js");
export const cli = cliOf(checkout);

const folders = [];

export function removeScratch() {
  for (const folder of folders.splice(0))
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
}

/**
 * An empty home, removed when the scenario ends, and a clean environment that points at it.
 * `options` opens its list through the library, and `tasks(...)` runs the CLI on it.
 */
export function scratchHome() {
  const home = mkdtempSync(path.join(tmpdir(), "tasks-bench-"));
  folders.push(home);
  const dir = path.join(home, ".tasks");
  const env = {
    PATH: process.env.PATH,
    HOME: home,
    TASKS_LIST: "bench",
    TASKS_AGENT: "bench",
    TASKS_SANDBOX: "off",
  };
  const run = (program, args) => {
    const { status, stdout, stderr } = spawnSync(program, args, {
      env,
      cwd: home,
      encoding: "utf8",
      maxBuffer: 2 ** 30,
    });
    if (status === 0) return stdout;
    const error = new Error(`${[program, ...args].join(" ")} failed: ${stderr}${stdout}`);
    throw Object.assign(error, { stdout });
  };
  return {
    home,
    env,
    folder: path.join(dir, "bench"),
    options: { dir, list: "bench", agent: "bench", env },
    run,
    tasks: (...args) => run(process.execPath, [cli, ...args.map(String)]),
    bareNode: () => run(process.execPath, ["-e", "0"]),
  };
}
