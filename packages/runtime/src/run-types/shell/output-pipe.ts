import { closeSync, existsSync, readFileSync, readSync } from "node:fs";
import type { Socket, SocketConstructorOpts } from "node:net";
import { platform } from "node:os";
import path from "node:path";
import { getErrorCode, settlesWithin } from "@tasks/process/child";
import type { RunContext } from "../../base/run-type.js";
import { tryRemove } from "../../storage/files.js";
import { measureOutput } from "../../storage/output-reader.js";
import { type Copier, openPipe, startCopier } from "./copier.js";

/** The largest size that an unprivileged process can give a pipe. */
const pipeBytes = 1024 * 1024;
/** With less room than this, a copier would have to be replaced after every few reads. */
const minCopierBytes = 256 * 1024;
/** How long the host waits to read again from an empty pipe, where it has to poll. */
const pollMs = 20;
/** Shared by all runs, which is safe because each read is written out before the next. */
let sharedBuffer: Buffer | undefined;

function getPipeFile(run: RunContext): string {
  return path.join(run.folder, "pipe");
}

/** Where the wrapper saves what is left in the pipe, if no host acknowledges the output. */
export function getRestFile(run: RunContext): string {
  return path.join(run.folder, "rest");
}

/** Whether the host must copy the output itself. Call it only while no copier is running. */
export function lacksRoomForCopier(run: RunContext): boolean {
  return run.reserveOutput() < minCopierBytes;
}

/**
 * Moves a shell's output from its named pipe to disk. Copiers do that, one after another, except
 * under a small cap: there the host takes over once the first output file is nearly full.
 */
export class OutputPipe {
  readonly #run: RunContext;
  /** Kept open throughout, because a pipe loses its content when its last holder closes it. */
  readonly #descriptor: number;
  #socket: Socket | undefined;
  #pollTimer: NodeJS.Timeout | undefined;
  #copier: Copier | undefined;
  #lastOffset: number | undefined;
  #mode: "copiers" | "host" | "closed" = "copiers";

  constructor(run: RunContext, inherited?: Copier) {
    this.#run = run;
    this.#descriptor = openPipe(getPipeFile(run));
    if (inherited) this.#follow(inherited);
    else this.#listen();
  }

  /** Call it when the command has exited. Afterwards all its output is saved or with a copier. */
  flush(): void {
    if (this.#mode === "copiers") this.#mode = "host";
    if (!this.#copier) this.#drain();
  }

  /** Call it when the run's processes are dead, or with `isHeld` if some are left to run. */
  async close(isHeld: boolean): Promise<void> {
    this.#mode = "closed";
    this.#socket?.destroy();
    clearTimeout(this.#pollTimer);
    const copier = this.#copier;
    // The copier exits by itself when the pipe is empty and has no writer.
    if (copier && !(await settlesWithin(copier.ended, isHeld ? 200 : 5000))) {
      copier.kill();
      await copier.ended;
    }
    const rest = getRestFile(this.#run);
    if (existsSync(rest)) this.#run.write(readFileSync(rest));
    tryRemove(rest);

    if (this.#drain().hasWriter) this.#discardLaterOutput();
    tryRemove(getPipeFile(this.#run));
    closeSync(this.#descriptor);
  }

  /** Waits for output: to start a copier for it, or else to read it. */
  #listen(): void {
    if (this.#mode === "closed" || !existsSync(getPipeFile(this.#run))) return;
    // macOS reports a named pipe as readable only when a write returns, and a write that is larger
    // than the pipe does not return until it is read.
    if (platform() === "linux") this.#waitUntilReadable();
    else if (this.#mode === "copiers") this.#takeOutput();
    else this.#poll();
  }

  #poll(): void {
    const { bytes } = this.#drain();
    this.#pollTimer = setTimeout(() => this.#listen(), bytes > 0 ? 0 : pollMs);
  }

  #waitUntilReadable(): void {
    const net = process.getBuiltinModule("node:net");
    const isPeeking = this.#mode === "copiers";
    // With an empty buffer, libuv reports ENOBUFS when data is ready, and reads none of it.
    const buffer = isPeeking ? Buffer.alloc(0) : getReadBuffer();
    const callback = (count: number): void => this.#run.write(buffer.subarray(0, count));
    const options = {
      fd: openPipe(getPipeFile(this.#run)),
      writable: false,
      onread: { buffer, callback },
    };
    this.#socket = new net.Socket(options as SocketConstructorOpts).resume();
    this.#socket.on("error", () => isPeeking && this.#takeOutput());
  }

  #takeOutput(): void {
    const run = this.#run;
    const { outputFile } = run.state;
    if (this.#mode === "copiers") {
      try {
        const roomBytes = run.reserveOutput();
        const { outputOffset } = measureOutput(run.folder);
        const hasProgressed = outputOffset !== this.#lastOffset;
        this.#lastOffset = outputOffset;
        if (hasProgressed && roomBytes >= minCopierBytes) {
          this.#follow(startCopier(run.folder, getPipeFile(run), outputFile, roomBytes));
          return;
        }
      } catch {
        // The host copies instead, and reports the error if it cannot either.
      }
      this.#mode = "host";
    }
    this.#listen();
  }

  #follow(copier: Copier): void {
    this.#copier = copier;
    void copier.ended.then((errorMessage) => {
      this.#copier = undefined;
      if (errorMessage) this.#run.failOutput(errorMessage);
      this.#listen();
    });
  }

  /** Copies what is in the pipe now. */
  #drain(): { bytes: number; hasWriter: boolean } {
    const buffer = getReadBuffer();
    let bytes = 0;
    // The limit is for a child that was left to run and never stops printing.
    while (bytes <= pipeBytes) {
      try {
        const count = readSync(this.#descriptor, buffer);
        if (count === 0) return { bytes, hasWriter: false };
        this.#run.write(buffer.subarray(0, count));
        bytes += count;
      } catch (error) {
        if (getErrorCode(error) !== "EAGAIN") throw error;
        break;
      }
    }
    return { bytes, hasWriter: true };
  }

  /** Children that were left to run would block on a pipe that nobody reads. */
  #discardLaterOutput(): void {
    const { spawn } = process.getBuiltinModule("node:child_process");
    spawn("cat", {
      stdio: [this.#descriptor, "ignore", "ignore"],
      detached: true,
      env: {},
      cwd: "/",
    })
      .on("error", () => {})
      .unref();
  }
}

function getReadBuffer(): Buffer {
  sharedBuffer ??= Buffer.allocUnsafeSlow(pipeBytes);
  return sharedBuffer;
}
