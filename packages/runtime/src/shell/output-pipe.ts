import { constants, openSync, readSync, rmSync } from "node:fs";
import type { Socket, SocketConstructorOpts } from "node:net";
import { systemCodeOf } from "../errors.js";
import { keepSparePipe } from "./spare-pipe.js";

/** The most that a pipe can be made to hold without privileges. */
const pipeBytes = 1024 * 1024;
/** One for all runs: each read is written out before the next. */
let sharedBuffer: Buffer | undefined;

/** Copies a named pipe to a run's output. */
export class OutputPipe {
  readonly #file: string;
  readonly #write: (bytes: Uint8Array) => void;
  readonly #buffer: Buffer;
  readonly #descriptor: number;
  readonly #socket: Socket;

  constructor(file: string, write: (bytes: Uint8Array) => void) {
    const net = process.getBuiltinModule("node:net");
    sharedBuffer ??= Buffer.allocUnsafeSlow(pipeBytes);
    const buffer = sharedBuffer;
    this.#file = file;
    this.#write = write;
    this.#buffer = buffer;
    this.#descriptor = openSync(file, constants.O_RDONLY | constants.O_NONBLOCK);
    this.#socket = new net.Socket({
      fd: this.#descriptor,
      writable: false,
      onread: { buffer, callback: (count: number) => write(buffer.subarray(0, count)) },
    } as SocketConstructorOpts).resume();
  }

  /** Copies what is in the pipe now. Gives whether anyone can still write to it. */
  drain(): boolean {
    // The limit is for a child that was left to run and never stops printing.
    for (let total = 0; total <= pipeBytes; ) {
      if (this.#socket.destroyed) return false;
      try {
        const count = readSync(this.#descriptor, this.#buffer);
        if (count === 0) return false;
        this.#write(this.#buffer.subarray(0, count));
        total += count;
      } catch (error) {
        if (systemCodeOf(error) !== "EAGAIN") throw error;
        break;
      }
    }
    return true;
  }

  close(): void {
    if (this.drain()) {
      this.#discardTheRest();
      rmSync(this.#file, { force: true });
    } else keepSparePipe(this.#file);
    this.#socket.destroy();
  }

  /** Children that were left to run would block on a pipe that nobody reads. */
  #discardTheRest(): void {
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
