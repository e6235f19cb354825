import { setMaxListeners } from "node:events";

/** After the signal, a remote that answers still has this long to take the last work. */
const stopGraceMs = 3000;

/** The signal for a git command that may use the network. It aborts a little after the given one. */
export function withGracePeriod(signal?: AbortSignal): AbortSignal {
  const stopped = new AbortController();
  setMaxListeners(0, stopped.signal);
  const stopSoon = (): void => void setTimeout(() => stopped.abort(), stopGraceMs).unref();
  if (signal?.aborted) stopSoon();
  signal?.addEventListener("abort", stopSoon);
  return stopped.signal;
}
