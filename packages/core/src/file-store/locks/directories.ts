import { mkdirSync, rmdirSync, type Stats, statSync, utimesSync } from "node:fs";
import type { LockOptions, lock } from "proper-lockfile";
import { wallClockMs } from "../../time.js";
import { getErrorCode, ignoreMissing } from "../disk.js";
import type { Layout } from "../layout.js";
import { type LockName, staleMs } from "./records.js";

// Claude Code and other users of proper-lockfile respect lock directories. That library creates and
// refreshes them. Its stale-lock takeover is turned off, because two processes can both win it.

export const refreshMs = staleMs / 4;

/**
 * The last mtime of each of our directories. A different mtime means that someone else now owns it.
 */
const ownTimes = new Map<string, number>();

let takeLock: typeof lock | undefined;

export function getLockedFile(layout: Layout, name: LockName): string {
  return name === "list" ? layout.listLock : layout.task(name);
}

export function statDirectory(file: string): Stats | undefined {
  return statSync(`${file}.lock`, { throwIfNoEntry: false });
}

export function removeDirectory(file: string): void {
  ignoreMissing(() => rmdirSync(`${file}.lock`));
}

export function isOwnDirectory(file: string): boolean {
  const ownTime = ownTimes.get(`${file}.lock`);
  return ownTime !== undefined && ownTime === statDirectory(file)?.mtimeMs;
}

/** Loaded on the first write, since importing it hooks the process's signals. */
export async function loadLocking(): Promise<void> {
  takeLock ??= (await import("proper-lockfile")).default.lock;
}

/** Returns what releases the directory, or undefined when another program has it. */
export async function takeDirectory(file: string): Promise<(() => Promise<void>) | undefined> {
  try {
    return await (takeLock as typeof lock)(file, options);
  } catch (error) {
    if (getErrorCode(error) !== "ELOCKED") throw error;
  }
  const found = statDirectory(file);
  if (found && wallClockMs() - found.mtimeMs <= staleMs) return undefined;
  // The caller's lock record guarantees that none of our other processes is doing this too.
  if (found) removeDirectory(file);
  return takeDirectory(file);
}

function removeIfOwn(directory: string): void {
  try {
    if (isOwnDirectory(directory.slice(0, -".lock".length))) rmdirSync(directory);
    ownTimes.delete(directory);
  } catch {
    // It blocks every other writer until it is removed, so keep trying.
    setTimeout(() => removeIfOwn(directory), 100).unref();
  }
}

function trackingMtime<Rest extends unknown[]>(
  touch: (directory: string, ...rest: Rest) => void,
): (directory: string, ...rest: Rest) => void {
  return (directory, ...rest) => {
    touch(directory, ...rest);
    ownTimes.set(directory, statSync(directory).mtimeMs);
  };
}

/**
 * Wraps a synchronous call in a callback API. Using the thread pool would cost more than the call.
 */
function withCallback<Parameters extends unknown[]>(
  call: (...parameters: Parameters) => unknown,
): (...parameters: [...Parameters, (error: unknown, value?: unknown) => void]) => void {
  return (...parameters) => {
    const callback = parameters.pop() as (error: unknown, value?: unknown) => void;
    let value: unknown;
    try {
      value = call(...(parameters as unknown as Parameters));
    } catch (error) {
      return callback(error);
    }
    callback(null, value);
  };
}

const options: LockOptions = {
  realpath: false,
  stale: Number.MAX_SAFE_INTEGER,
  update: refreshMs,
  // A writer checks its directories itself, just before it commits.
  onCompromised: () => {},
  fs: {
    mkdir: withCallback(trackingMtime((directory) => mkdirSync(directory, 0o700))),
    utimes: withCallback(trackingMtime(utimesSync)),
    stat: withCallback((directory: string) => statSync(directory)),
    rmdir: withCallback(removeIfOwn),
    rmdirSync: removeIfOwn,
  },
};
