// Runs a turbo task with telemetry off. A script, because Windows' shell has no `rm` or `VAR=1 cmd`.
import { spawnSync } from "node:child_process";
import { readdirSync, rmSync } from "node:fs";
import { createRequire } from "node:module";

const [task, ...args] = process.argv.slice(2);

// turbo restores cached outputs without removing the files of an earlier build.
for (const group of task === "build" ? ["packages", "apps"] : []) {
  for (const entry of readdirSync(group, { withFileTypes: true })) {
    if (entry.isDirectory())
      rmSync(`${group}/${entry.name}/dist`, { recursive: true, force: true });
  }
}

const turbo = createRequire(import.meta.url).resolve("turbo/bin/turbo");
const argv = [turbo, "run", task, "--output-logs=errors-only", ...args];
const env = { ...process.env, TURBO_TELEMETRY_DISABLED: "1" };
process.exitCode = spawnSync(process.execPath, argv, { env, stdio: "inherit" }).status ?? 1;
