/** Whether one agent can be used now. All the tasks that use that agent share it. */
export interface Availability {
  pausedUntil?: number;
  /** When the current series of limits or outages began, and how many pauses it has had. */
  failingSince?: number;
  pauses: number;
  lastSuccessAt?: number;
}

export const available: Availability = { pauses: 0 };

const firstPauseMs = 10_000;
const maxPauseMs = 15 * 60_000;
/** An agent that has not answered for this long is given up on. */
const maxOutageMs = 12 * 60 * 60_000;
/** Clocks differ a little, so a request at the very moment of a reset may still be refused. */
const resetMarginMs = 1000;

/** Pauses until the reported reset, or with exponential back-off. Undefined means give up. */
export function recordLimit(
  state: Availability,
  now: number,
  resetsAt?: number,
): Availability | undefined {
  const reset = resetsAt !== undefined && resetsAt > now ? resetsAt + resetMarginMs : undefined;
  // Tasks that ran side by side all report the same limit, which counts once.
  if (state.pausedUntil !== undefined && state.pausedUntil > now) {
    return { ...state, pausedUntil: Math.max(state.pausedUntil, reset ?? 0) };
  }
  const failingSince = state.failingSince ?? now;
  if (now - failingSince > maxOutageMs && state.pauses >= 10) return undefined;
  const backOffMs = Math.min(firstPauseMs * 2 ** state.pauses, maxPauseMs);
  return {
    ...state,
    failingSince,
    pauses: state.pauses + 1,
    pausedUntil: reset ?? now + backOffMs,
  };
}

export function recordSuccess(state: Availability, now: number): Availability {
  return { pausedUntil: state.pausedUntil, pauses: 0, lastSuccessAt: now };
}
