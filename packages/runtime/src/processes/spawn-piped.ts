import type { ChildProcessWithoutNullStreams } from "node:child_process";
import type { RunContext, SpawnOptions } from "../base/run-type.js";

/** Starts a run's process with pipes, which close when it exits even if it leaves children. */
export async function spawnPiped(
  run: RunContext,
  argv: string[],
  options: Omit<SpawnOptions, "stdio"> = {},
): Promise<ChildProcessWithoutNullStreams> {
  const child = await run.spawn(argv, { ...options, stdio: "pipe" });
  // The run records why its processes could not be ended.
  run.waitForExit(child).catch(() => {
    for (const stream of child.stdio) stream?.destroy();
  });
  return child as ChildProcessWithoutNullStreams;
}
