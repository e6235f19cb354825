import { closeSync, existsSync, readFileSync, readSync } from "node:fs";
import type { Socket, SocketConstructorOpts } from "node:net";
import path from "node:path";
import { take } from "../disk/files.js";
import { measureOutput } from "../disk/output-reader.js";
import { systemCodeOf } from "../errors.js";
import type { RunContext } from "../run-type.js";
import { settlesWithin } from "../waiting.js";
import { type Copier, openPipe, startCopier } from "./copier.js";
import { keepSparePipe } from "./spare-pipe.js";

/** The most that a pipe can be made to hold without privileges. */
const pipeBytes = 1024 * 1024;
/** With less room than this, a copier would have to be replaced after every few reads. */
const leastRoomBytes = 256 * 1024;
/** One for all runs: each read is written out before the next. */
let sharedBuffer: Buffer | undefined;

export function pipeOf(run: RunContext): string {
  return path.join(run.folder, "pipe");
}

/** Where the wrapper saves what is left in the pipe, when no host has answered for it. */
export function restOf(run: RunContext): string {
  return path.join(run.folder, "rest");
}

/** Whether the run's host must copy its output itself. Ask only while no copier is at work. */
export function lacksRoomForCopier(run: RunContext): boolean {
  return run.lendOutput() < leastRoomBytes;
}

/**
 * Moves a shell's output from its named pipe to disk. Copiers do that, one after another, except
 * under a small cap: there the host takes over once the first output file is nearly full.
 */
export class OutputPipe {
  readonly #run: RunContext;
  /** Held throughout, as a pipe forgets its content when its last holder closes it. */
  readonly #descriptor: number;
  #socket: Socket | undefined;
  #copier: Copier | undefined;
  #lastOffset: number | undefined;
  #mode: "copiers" | "host" | "closed" = "copiers";

  constructor(run: RunContext, inherited?: Copier) {
    this.#run = run;
    this.#descriptor = openPipe(pipeOf(run));
    if (inherited) this.#follow(inherited);
    else this.#listen();
  }

  /** The command has exited: after this, all that it wrote is saved or is a copier's to save. */
  flush(): void {
    if (this.#mode === "copiers") this.#mode = "host";
    if (!this.#copier) this.#drain();
  }

  /** Call it when the run's processes are dead, or with `isHeld` if some are left to run. */
  async close(isHeld: boolean): Promise<void> {
    this.#mode = "closed";
    this.#socket?.destroy();
    const copier = this.#copier;
    // It ends by itself when the pipe is empty and nobody can write to it.
    if (copier && !(await settlesWithin(copier.ended, isHeld ? 200 : 5000))) {
      copier.kill();
      await copier.ended;
    }
    const rest = restOf(this.#run);
    if (existsSync(rest)) this.#run.write(readFileSync(rest));
    take(rest);

    if (this.#drain()) {
      this.#discardTheRest();
      take(pipeOf(this.#run));
    } else keepSparePipe(pipeOf(this.#run));
    closeSync(this.#descriptor);
  }

  /** Waits for output: to start a copier for it, or else to read it. */
  #listen(): void {
    if (this.#mode === "closed" || !existsSync(pipeOf(this.#run))) return;
    const net = process.getBuiltinModule("node:net");
    const isPeeking = this.#mode === "copiers";
    // Given no room, libuv reports ENOBUFS when there is something to read, and reads nothing.
    const buffer = isPeeking ? Buffer.alloc(0) : bufferForReads();
    const callback = (count: number): void => this.#run.write(buffer.subarray(0, count));
    const options = {
      fd: openPipe(pipeOf(this.#run)),
      writable: false,
      onread: { buffer, callback },
    };
    this.#socket = new net.Socket(options as SocketConstructorOpts).resume();
    this.#socket.on("error", () => isPeeking && this.#takeOutput());
  }

  #takeOutput(): void {
    const run = this.#run;
    const { id, outputFile } = run.state;
    if (this.#mode === "copiers") {
      try {
        const roomBytes = run.lendOutput();
        const { outputOffset } = measureOutput(run.folder);
        const hasProgressed = outputOffset !== this.#lastOffset;
        this.#lastOffset = outputOffset;
        if (hasProgressed && roomBytes >= leastRoomBytes) {
          this.#follow(startCopier(id, pipeOf(run), outputFile, roomBytes));
          return;
        }
      } catch {
        // The host copies instead, and reports whatever keeps it from doing so.
      }
      this.#mode = "host";
    }
    this.#listen();
  }

  #follow(copier: Copier): void {
    this.#copier = copier;
    void copier.ended.then((complaint) => {
      this.#copier = undefined;
      if (complaint) this.#run.failOutput(complaint);
      this.#listen();
    });
  }

  /** Copies what is in the pipe now. Gives whether anyone can still write to it. */
  #drain(): boolean {
    const buffer = bufferForReads();
    // The limit is for a child that was left to run and never stops printing.
    for (let total = 0; total <= pipeBytes; ) {
      try {
        const count = readSync(this.#descriptor, buffer);
        if (count === 0) return false;
        this.#run.write(buffer.subarray(0, count));
        total += count;
      } catch (error) {
        if (systemCodeOf(error) !== "EAGAIN") throw error;
        break;
      }
    }
    return true;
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

function bufferForReads(): Buffer {
  sharedBuffer ??= Buffer.allocUnsafeSlow(pipeBytes);
  return sharedBuffer;
}
