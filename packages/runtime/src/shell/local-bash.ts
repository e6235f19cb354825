import type { ChildProcess } from "node:child_process";
import {
  closeSync,
  existsSync,
  openSync,
  readFileSync,
  statSync,
  unlinkSync,
  writeFileSync,
} from "node:fs";
import { constants } from "node:os";
import path from "node:path";
import type { Duplex } from "node:stream";
import { setTimeout as delay } from "node:timers/promises";
import { unlessMissing } from "../disk/files.js";
import { measureOutput } from "../disk/output-reader.js";
import { argvOf, type Command, commandText } from "../processes/command.js";
import type { Fields, RunContext, RunType } from "../run-type.js";
import { type BaseSpec, type BaseState, isProcessAlive } from "../state.js";
import { findCopier } from "./copier.js";
import { lacksRoomForCopier, OutputPipe, pipeOf, restOf } from "./output-pipe.js";
import { useSparePipe } from "./spare-pipe.js";
import { wrapperScript } from "./wrapper.js";

export interface ShellSpec extends BaseSpec {
  type: "local_bash";
  command: Command;
  /** Default: empty. */
  stdin?: string | Uint8Array;
  /** Leave alone the processes that are still running when the command exits. */
  keepChildren?: boolean;
}

export interface ShellState extends BaseState {
  type: "local_bash";
  command: string;
  /** As a shell reports it: 128 plus the signal's number for a command that a signal ended. */
  exitCode?: number;
  signal?: string;
  /** A host was killed when it may have held some output, which would be missing at this offset. */
  possibleGapAt?: number;
}

type ShellRun = RunContext<ShellState>;

export const localBash: RunType<ShellSpec, ShellState> = {
  letter: "b",
  spawnsAtOnce: true,

  describe(spec) {
    const command = commandText(spec.command);
    return { description: command, command, keepChildren: spec.keepChildren };
  },

  async start(spec, run) {
    const wrapper = await spawnWrapper(spec, run);
    const exited = new Promise((resolve) => wrapper.on("exit", resolve));
    // Writing to a wrapper that was killed fails, and its exit says why.
    const control = (wrapper.stdio[3] as Duplex).setEncoding("utf8").on("error", () => {});
    const greeting = await new Promise<string>((resolve) => {
      control.once("data", resolve).once("close", () => resolve("the shell exited"));
    });
    if (greeting !== "ready\n") throw new Error(`Cannot make the output pipe: ${greeting.trim()}`);
    await spec.gate?.();

    const pipe = new OutputPipe(run);
    let exitCode: number | undefined;
    control.once("data", (line: string) => {
      exitCode = Number(line);
      pipe.flush();
      control.write("\n");
    });
    control.write("\n");
    return {
      ended: exited.then(async () => {
        control.destroy();
        await collectOutput(run, pipe);
        const { signalCode } = wrapper;
        return outcomeOf(
          exitCode ?? (signalCode ? 128 + constants.signals[signalCode] : undefined),
        );
      }),
    };
  },

  goesOn,

  async reattach(run) {
    const copier = findCopier(run.state.id);
    const notePossibleGap = (): void =>
      run.update({ possibleGapAt: measureOutput(run.folder).outputOffset }, "now");
    if (!copier && unlessMissing(() => lacksRoomForCopier(run))) notePossibleGap();
    const pipe = unlessMissing(() => new OutputPipe(run, copier));

    async function follow(): Promise<Fields<ShellState>> {
      // Only its parent is told when a process exits.
      while (goesOn(run.state, run.folder)) await delay(50);
      // The wrapper has the last of the output to save. It waits only if children hold the pipe.
      for (let turn = 0; turn < 200 && isProcessAlive(run.state); turn++) await delay(10);
      const exitCode = recordedExitCode(run.folder);
      // With no rest, the last host had answered for the pipe, and died before it had finished.
      const wasAnsweredFor = !isProcessAlive(run.state) && !existsSync(restOf(run));
      await collectOutput(run, pipe);
      if (exitCode !== undefined && wasAnsweredFor && !run.signal.aborted) notePossibleGap();
      const endTime =
        exitCode === undefined
          ? undefined
          : Math.ceil(statSync(path.join(run.folder, "exit")).mtimeMs);
      return { ...outcomeOf(exitCode), endTime };
    }
    return { ended: follow() };
  },
};

function goesOn(run: ShellState, folder: string): boolean {
  return isProcessAlive(run) && recordedExitCode(folder) === undefined;
}

function recordedExitCode(folder: string): number | undefined {
  const text = unlessMissing(() => readFileSync(path.join(folder, "exit"), "utf8"));
  return text ? Number(text) : undefined;
}

async function spawnWrapper(spec: ShellSpec, run: ShellRun): Promise<ChildProcess> {
  const argv = ["/bin/sh", "-c", wrapperScript, "sh", run.folder, ...argvOf(spec.command)];
  const stdin = spec.stdin === undefined ? "ignore" : openInput(run.folder, spec.stdin);
  useSparePipe(pipeOf(run));
  try {
    return await run.spawn(argv, { stdio: [stdin, "ignore", "ignore", "pipe"] });
  } finally {
    if (stdin !== "ignore") closeSync(stdin);
  }
}

/** A file with no name: unlike a pipe, it is all there whatever becomes of the host. */
function openInput(folder: string, content: string | Uint8Array): number {
  const file = path.join(folder, "input");
  writeFileSync(file, content, { mode: 0o600 });
  const descriptor = openSync(file, "r");
  unlinkSync(file);
  return descriptor;
}

async function collectOutput(run: ShellRun, pipe: OutputPipe | undefined): Promise<void> {
  const keepsChildren = run.state.keepChildren === true && !run.signal.aborted;
  try {
    if (!keepsChildren) await run.endProcesses();
  } finally {
    await pipe?.close(keepsChildren);
  }
}

function outcomeOf(exitCode: number | undefined): Fields<ShellState> {
  if (exitCode === undefined) {
    const error = "It vanished with its host and left no exit code, as after a restart";
    return { error, endReason: "host_died" };
  }
  if (exitCode === 0) return { exitCode };
  const [signal] =
    Object.entries(constants.signals).find(([, number]) => number === exitCode - 128) ?? [];
  const meaning = signal ?? { 126: "cannot execute", 127: "command not found" }[exitCode];
  return { exitCode, signal, error: `Exit code ${exitCode}${meaning ? ` (${meaning})` : ""}` };
}
