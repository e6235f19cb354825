const signalKeys = new Map([
  ["\x03", "SIGINT"],
  ["\x1a", "SIGTSTP"],
  ["\x1c", "SIGQUIT"],
]);

/** Takes the keyboard, so that typing does not spoil a view. Returns what gives it back. */
export function onQuitKey(quit: () => void): () => void {
  const { stdin } = process;
  if (!stdin.isTTY) return () => {};
  const onKeys = (keys: string): void => {
    for (const key of keys) {
      const signal = signalKeys.get(key);
      // In raw mode the terminal sends no signals. It would send these to the whole job.
      if (signal) process.kill(signal === "SIGTSTP" ? 0 : process.pid, signal);
      else if (key === "q" || key === "\x04") quit();
    }
  };
  const take = (): unknown => stdin.setRawMode(true);
  const giveBack = (): unknown => stdin.setRawMode(false);
  // A shell resets the terminal's mode while the job is stopped, and Node does not know.
  const takeAgain = (): unknown => giveBack() && take();
  stdin.setEncoding("utf8").on("data", onKeys).on("error", quit);
  process.on("SIGCONT", takeAgain);
  take();
  return () => {
    process.off("SIGCONT", takeAgain);
    giveBack();
    stdin.off("data", onKeys).pause();
  };
}
