/** Lets the event loop run once. */
export function nextTurn(): Promise<void> {
  return new Promise((resolve) => setImmediate(resolve));
}

/** In a long loop under lock, gives the timers that keep the locks fresh a turn now and then. */
export function breathe(step: number): Promise<void> | undefined {
  return step % 512 === 511 ? nextTurn() : undefined;
}
