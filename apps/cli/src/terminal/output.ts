import { fstatSync, writeSync } from "node:fs";
import { printable } from "@tasks/core";
import { errorStyle } from "./style.js";

const closedListeners: (() => void)[] = [];
let hasFailed = false;
const warned = new Set<string>();

// process.stdout would drop queued output when the process exits, so writes are synchronous.
function writeAll(descriptor: 1 | 2, data: string | Uint8Array): void {
  const bytes = typeof data === "string" ? Buffer.from(data) : data;
  for (let written = 0; written < bytes.length; ) {
    try {
      written += writeSync(descriptor, bytes, written);
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      if (code === "EAGAIN") Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
      else if (descriptor === 2) return;
      else if (isReaderGone(code))
        return void closedListeners.splice(0).map((listener) => listener());
      else {
        hasFailed = true;
        throw error;
      }
    }
  }
}

function isReaderGone(code: string | undefined): boolean {
  const isHungUp = code === "EIO" && fstatSync(1).isCharacterDevice();
  return code === "EPIPE" || code === "ECONNRESET" || isHungUp;
}

function toText(lines: string | string[]): string {
  return typeof lines === "string" || lines.length > 0 ? `${[lines].flat().join("\n")}\n` : "";
}

/** Writes to stdout, all of it before it returns. With no reader left, it does nothing. */
export function write(data: string | Uint8Array): void {
  writeAll(1, data);
}

export function writeError(text: string): void {
  writeAll(2, text);
}

export function print(lines: string | string[]): void {
  write(toText(lines));
}

export function printError(lines: string | string[]): void {
  writeError(toText(lines));
}

/** A message may quote users' text, so its further lines are marked as belonging to it. */
export function printProblem(label: string, message: string): void {
  printError(`${label} ${printable(message).trimEnd().replaceAll("\n", "\n  │ ")}`);
}

/** Prints a warning on stderr, once however often it is given. */
export function warn(message: string): void {
  if (!warned.has(message)) printProblem(errorStyle.yellow("warning:"), message);
  warned.add(message);
}

/** Whether a write to stdout has failed, for example on a full disk. */
export function hasOutputFailed(): boolean {
  return hasFailed;
}

/** Calls the listener when a write finds that nothing reads stdout any more. */
export function onOutputClosed(listener: () => void): void {
  closedListeners.push(listener);
}
