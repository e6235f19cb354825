import { mkdirSync, rmdirSync, type Stats, statSync, utimesSync } from "node:fs";
import type { LockOptions, lock } from "proper-lockfile";
import { wallClockMs } from "../../time.js";
import { codeOf, ifPresent } from "../disk.js";
import type { Layout } from "../layout.js";
import { type LockName, staleMs } from "./records.js";

// Lock directories are what Claude Code and other users of proper-lockfile respect. That library
// makes them and keeps them fresh. Its take-over is off, because two racers can both win it.

export const refreshMs = staleMs / 4;

/** The mtime that each of our directories last had. Another one means that it is not ours now. */
const ownTimes = new Map<string, number>();

let takeLock: typeof lock | undefined;

export function lockedFileOf(layout: Layout, name: LockName): string {
  return name === "list" ? layout.listLock : layout.task(name);
}

export function statDirectory(file: string): Stats | undefined {
  return statSync(`${file}.lock`, { throwIfNoEntry: false });
}

export function removeDirectory(file: string): void {
  ifPresent(() => rmdirSync(`${file}.lock`));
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
    if (codeOf(error) !== "ELOCKED") throw error;
  }
  const found = statDirectory(file);
  if (found && wallClockMs() - found.mtimeMs <= staleMs) return undefined;
  // The caller's record makes it the only one of our processes that can be doing this.
  if (found) removeDirectory(file);
  return takeDirectory(file);
}

function removeIfOwn(directory: string): void {
  try {
    if (isOwnDirectory(directory.slice(0, -".lock".length))) rmdirSync(directory);
    ownTimes.delete(directory);
  } catch {
    // Until it goes, it keeps every other writer out.
    setTimeout(() => removeIfOwn(directory), 100).unref();
  }
}

function remembering<Rest extends unknown[]>(
  touch: (directory: string, ...rest: Rest) => void,
): (directory: string, ...rest: Rest) => void {
  return (directory, ...rest) => {
    touch(directory, ...rest);
    ownTimes.set(directory, statSync(directory).mtimeMs);
  };
}

/** A synchronous call in callback form. A trip to the thread pool would cost more than the call. */
function immediately<Parameters extends unknown[]>(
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
    mkdir: immediately(remembering((directory) => mkdirSync(directory, 0o700))),
    utimes: immediately(remembering(utimesSync)),
    stat: immediately((directory: string) => statSync(directory)),
    rmdir: immediately(removeIfOwn),
    rmdirSync: removeIfOwn,
  },
};
