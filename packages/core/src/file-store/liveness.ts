import { type Liveness, livenessOf, pidOf } from "@tasks/process";

/** A zombie, or a new process with the same pid, passes for alive no longer than this. */
const trustedMs = 200;

const seenAlive = new Set<string>();
let seenSince = 0;

/**
 * `livenessOf` for a claim, which asks about every other agent each time. Of a process that was
 * alive a moment ago it asks only whether the pid is still in use, which is one system call.
 */
export function recentLivenessOf(holder: string): Liveness {
  if (performance.now() - seenSince > trustedMs) {
    seenAlive.clear();
    seenSince = performance.now();
  }
  if (seenAlive.has(holder) && isInUse(pidOf(holder))) return "alive";
  const liveness = livenessOf(holder);
  if (liveness === "alive") seenAlive.add(holder);
  return liveness;
}

function isInUse(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
