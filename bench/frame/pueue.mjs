import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { setTimeout as delay } from "node:timers/promises";
import { scratchHome } from "./scratch.mjs";

/**
 * Calls `work` with a function that runs the pueue client against a daemon of its own.
 * Returns undefined, without calling it, when pueue is not on the PATH.
 */
export async function withPueue(work) {
  const { home, env, run } = scratchHome();
  if (spawnSync("pueue", ["--version"], { env }).status !== 0) return undefined;
  const daemon = spawn("pueued", { env, cwd: home, stdio: "ignore" });
  const exited = once(daemon, "exit");
  try {
    while (spawnSync("pueue", ["status"], { env }).status !== 0) {
      if (daemon.exitCode !== null) throw new Error("pueued did not start");
      await delay(50);
    }
    return await work((...args) => run("pueue", args.map(String)));
  } finally {
    daemon.kill();
    await exited;
  }
}
