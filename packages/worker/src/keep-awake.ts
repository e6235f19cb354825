/** Keeps a Mac from sleeping while it is idle, until the returned function is called or this process ends. */
export function keepAwake(): () => void {
  if (process.platform !== "darwin") return () => {};
  const { spawn } = process.getBuiltinModule("node:child_process");
  const child = spawn("caffeinate", ["-i", "-w", String(process.pid)], { stdio: "ignore" });
  // The work is worth doing without it.
  child.on("error", () => {}).unref();
  return () => void child.kill();
}
