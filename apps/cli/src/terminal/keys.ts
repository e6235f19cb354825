const signalKeys = new Map([
  ["\x03", "SIGINT"],
  ["\x1a", "SIGTSTP"],
  ["\x1c", "SIGQUIT"],
]);

/** Puts stdin in raw mode, so that typing does not corrupt a view. Returns a function to undo it. */
export function onQuitKey(quit: () => void): () => void {
  const { stdin } = process;
  if (!stdin.isTTY) return () => {};
  const onKeys = (keys: string): void => {
    for (const key of keys) {
      const signal = signalKeys.get(key);
      // In raw mode the terminal sends no signals, so we do. Ctrl-Z must stop the whole job.
      if (signal) process.kill(signal === "SIGTSTP" ? 0 : process.pid, signal);
      else if (key === "q" || key === "\x04") quit();
    }
  };
  const enterRawMode = (): unknown => stdin.setRawMode(true);
  const leaveRawMode = (): unknown => stdin.setRawMode(false);
  // A shell resets the terminal's mode while the job is stopped, and Node does not know.
  const restoreRawMode = (): unknown => leaveRawMode() && enterRawMode();
  stdin.setEncoding("utf8").on("data", onKeys).on("error", quit);
  process.on("SIGCONT", restoreRawMode);
  enterRawMode();
  return () => {
    process.off("SIGCONT", restoreRawMode);
    leaveRawMode();
    stdin.off("data", onKeys).pause();
  };
}
