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
import { type Command, toArgv } from "@tasks/process/child";
import { IdleTimer } from "../../base/idle-timer.js";
import type { Fields, RunContext, RunType } from "../../base/run-type.js";
import { type BaseSpec, type BaseState, isProcessAlive } from "../../base/state.js";
import { pollWhile } from "../../base/time.js";
import { requireAtLeast } from "../../errors.js";
import { commandText } from "../../processes/command.js";
import { ignoreMissing } from "../../storage/files.js";
import { measureOutput } from "../../storage/output-reader.js";
import { findCopier } from "./copier.js";
import { getRestFile, lacksRoomForCopier, OutputPipe } from "./output-pipe.js";
import { wrapperScript } from "./wrapper-script.js";

export interface ShellSpec extends BaseSpec {
  type: "local_bash";
  command: Command;
  /** Default: empty. */
  stdin?: string | Uint8Array;
  /** Leave alone the processes that are still running when the command exits. */
  keepChildren?: boolean;
  /** Fails the run, with the `endReason` "idle", after this long with no output. */
  idleTimeoutMs?: number;
}

export interface ShellState extends BaseState {
  type: "local_bash";
  command: string;
  /** As a shell reports it: 128 plus the signal's number for a command that a signal ended. */
  exitCode?: number;
  signal?: string;
  /** Some output may be missing at this offset, because the host was killed while copying it. */
  possibleGapAt?: number;
}

declare module "../../base/state.js" {
  interface RunTypes {
    local_bash: { spec: ShellSpec; state: ShellState };
  }
}

type ShellRun = RunContext<ShellState>;

export const localBash: RunType<ShellSpec, ShellState> = {
  letter: "b",
  spawnsImmediately: true,

  describe(spec) {
    requireAtLeast(spec.idleTimeoutMs, 1, "idleTimeoutMs");
    const command = commandText(spec.command);
    return { description: command, command, keepChildren: spec.keepChildren };
  },

  async start(spec, run) {
    const wrapper = await spawnWrapper(spec, run);
    const exited = new Promise((resolve) => wrapper.on("exit", resolve));
    // Ignore EPIPE. If the wrapper was killed, its exit says why.
    const control = (wrapper.stdio[3] as Duplex).setEncoding("utf8").on("error", () => {});
    const firstLine = await new Promise<string>((resolve) => {
      control.once("data", resolve).once("close", () => resolve("the shell exited"));
    });
    if (firstLine !== "ready\n")
      throw new Error(`Cannot make the output pipe: ${firstLine.trim()}`);
    await spec.gate?.();

    const pipe = new OutputPipe(run);
    const stopWatching = spec.idleTimeoutMs ? stopWhenSilent(run, spec.idleTimeoutMs) : undefined;
    let exitCode: number | undefined;
    control.once("data", (line: string) => {
      exitCode = Number(line);
      pipe.flush();
      control.write("\n");
    });
    control.write("\n");
    return {
      ended: exited.then(async () => {
        stopWatching?.();
        control.destroy();
        await collectOutput(run, pipe);
        const { signalCode } = wrapper;
        return toOutcome(
          exitCode ?? (signalCode ? 128 + constants.signals[signalCode] : undefined),
        );
      }),
    };
  },

  isStillRunning,

  async reattach(run) {
    const copier = findCopier(run.folder);
    const recordPossibleGap = (): void =>
      run.update({ possibleGapAt: measureOutput(run.folder).outputOffset }, "now");
    if (!copier && ignoreMissing(() => lacksRoomForCopier(run))) recordPossibleGap();
    const pipe = ignoreMissing(() => new OutputPipe(run, copier));

    async function follow(): Promise<Fields<ShellState>> {
      // Only its parent is told when a process exits.
      await pollWhile(() => isStillRunning(run.state, run.folder), 50);
      // Let the wrapper save the last of the output. It is slow only if children hold the pipe.
      await pollWhile(() => isProcessAlive(run.state), 10, 2000);
      const exitCode = readExitCode(run.folder);
      // No `rest` file: the previous host acknowledged the output, but died before saving it.
      const wasAcknowledged = !isProcessAlive(run.state) && !existsSync(getRestFile(run));
      await collectOutput(run, pipe);
      if (exitCode !== undefined && wasAcknowledged && !run.signal.aborted) recordPossibleGap();
      const endTime =
        exitCode === undefined
          ? undefined
          : Math.ceil(statSync(path.join(run.folder, "exit")).mtimeMs);
      return { ...toOutcome(exitCode), endTime };
    }
    return { ended: follow() };
  },
};

/** Another process copies the output, so only its size shows that there is more. */
function stopWhenSilent(run: ShellRun, timeoutMs: number): () => void {
  const idleTimer = new IdleTimer(run);
  let size = 0;
  const poll = setInterval(
    () => {
      const { outputOffset } = measureOutput(run.folder);
      if (outputOffset !== size) idleTimer.markActive();
      size = outputOffset;
    },
    Math.min(timeoutMs / 10, 10_000),
  );
  idleTimer.start(timeoutMs, "The command");
  return () => {
    clearInterval(poll);
    idleTimer.stop();
  };
}

function isStillRunning(run: ShellState, folder: string): boolean {
  return isProcessAlive(run) && readExitCode(folder) === undefined;
}

function readExitCode(folder: string): number | undefined {
  const text = ignoreMissing(() => readFileSync(path.join(folder, "exit"), "utf8"));
  return text ? Number(text) : undefined;
}

async function spawnWrapper(spec: ShellSpec, run: ShellRun): Promise<ChildProcess> {
  const launcher = ["/bin/sh", "-c", wrapperScript, "sh", run.folder];
  const stdin = spec.stdin === undefined ? "ignore" : openInput(run.folder, spec.stdin);
  try {
    return await run.spawn(toArgv(spec.command), {
      launcher,
      stdio: [stdin, "ignore", "ignore", "pipe"],
    });
  } finally {
    if (stdin !== "ignore") closeSync(stdin);
  }
}

/** An unlinked file. Unlike a pipe, it holds all the input even if the host dies. */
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

function toOutcome(exitCode: number | undefined): Fields<ShellState> {
  if (exitCode === undefined) {
    const error = "It ended with its host and left no exit code, as happens in a reboot";
    return { error, endReason: "host_died" };
  }
  if (exitCode === 0) return { exitCode };
  const [signal] =
    Object.entries(constants.signals).find(([, number]) => number === exitCode - 128) ?? [];
  const meaning = signal ?? { 126: "cannot execute", 127: "command not found" }[exitCode];
  return { exitCode, signal, error: `Exit code ${exitCode}${meaning ? ` (${meaning})` : ""}` };
}
