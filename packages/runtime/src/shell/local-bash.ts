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
import { livenessOf } from "@tasks/process";
import { unlessMissing } from "../errors.js";
import { argvOf, type Command, commandText } from "../processes/command.js";
import type { Fields, RunContext, RunType } from "../run-type.js";
import type { BaseSpec, BaseState } from "../state.js";
import { OutputPipe } from "./output-pipe.js";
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

    const pipe = new OutputPipe(path.join(run.folder, "pipe"), (bytes) => run.write(bytes));
    let exitCode: number | undefined;
    control.once("data", (line: string) => {
      exitCode = Number(line);
      pipe.drain();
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

  async reattach(run) {
    const pipe = unlessMissing(
      () => new OutputPipe(path.join(run.folder, "pipe"), (bytes) => run.write(bytes)),
    );
    const exitFile = path.join(run.folder, "exit");
    const recordedExitCode = (): number | undefined => {
      const text = unlessMissing(() => readFileSync(exitFile, "utf8"));
      return text ? Number(text) : undefined;
    };
    const isAlive = (): boolean => !!run.state.process && livenessOf(run.state.process) === "alive";

    async function follow(): Promise<Fields<ShellState>> {
      // Only its parent is told when a process exits.
      while (isAlive() && recordedExitCode() === undefined) await delay(50);
      // The wrapper has the last of the output to save. It waits only if children hold the pipe.
      for (let turn = 0; turn < 200 && isAlive(); turn++) await delay(10);
      await collectOutput(run, pipe);
      const exitCode = recordedExitCode();
      const endTime = exitCode === undefined ? undefined : Math.ceil(statSync(exitFile).mtimeMs);
      return { ...outcomeOf(exitCode), endTime };
    }
    return { ended: follow() };
  },
};

async function spawnWrapper(spec: ShellSpec, run: ShellRun): Promise<ChildProcess> {
  const argv = ["/bin/sh", "-c", wrapperScript, "sh", run.folder, ...argvOf(spec.command)];
  const stdin = spec.stdin === undefined ? "ignore" : openInput(run.folder, spec.stdin);
  useSparePipe(path.join(run.folder, "pipe"));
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
  try {
    const rest = path.join(run.folder, "rest");
    if (existsSync(rest)) {
      run.write(readFileSync(rest));
      unlinkSync(rest);
    }
    if (!run.state.keepChildren || run.signal.aborted) await run.endProcesses();
  } finally {
    pipe?.close();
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
