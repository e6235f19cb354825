/** `setTimeout` fires immediately when given more than this. */
export const maxTimerMs = 2 ** 31 - 1;

/** Whether the promise settles in time. Leaves no timer running. */
export function settlesWithin(promise: Promise<unknown>, milliseconds: number): Promise<boolean> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, Math.min(milliseconds, maxTimerMs), false);
    const settled = (): void => {
      clearTimeout(timer);
      resolve(true);
    };
    promise.then(settled, settled);
  });
}

/** How long a program has to answer the first message. `npx` may have to fetch it. */
export const handshakeTimeoutMs = 60_000;
