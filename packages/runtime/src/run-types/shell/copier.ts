// Bytes that a process has read from a pipe are lost if it dies before saving them. So a separate
// `dd` process, the copier, moves a shell's output to disk, and the host can be killed safely.
import { closeSync, constants, openSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import type { Duplex } from "node:stream";
import { identifyProcess, livenessOf, pidOf } from "@tasks/process";
import { pollWhile } from "../../base/time.js";
import { ignoreMissing } from "../../storage/files.js";

export interface Copier {
  /** Resolves at its byte limit or the end of its input, with an error message if it failed. */
  ended: Promise<string | undefined>;
  kill(): void;
}

/** `dd` stops after a number of reads, each of at most this size. */
const blockBytes = 64 * 1024;

export function openPipe(file: string): number {
  return openSync(file, constants.O_RDONLY | constants.O_NONBLOCK);
}

/** Appends at most `maxBytes` from the pipe to the output file. */
export function startCopier(
  folder: string,
  pipe: string,
  output: string,
  maxBytes: number,
): Copier {
  const { spawn } = process.getBuiltinModule("node:child_process");
  const descriptors: number[] = [];
  try {
    descriptors.push(openPipe(pipe));
    descriptors.push(openSync(output, "a"));
    // `dd` warns about short reads on stderr. With the host dead, SIGPIPE would then kill it.
    // It reads nothing until it is on record, so that a later host never starts a second one.
    const script = `trap '' PIPE; read -r _ <&3 || exit 0; exec dd bs=${blockBytes} count=${Math.floor(maxBytes / blockBytes)}`;
    const child = spawn("/bin/sh", ["-c", script], {
      stdio: [...descriptors, "pipe", "pipe"],
      // Without the run's marker: a stop must leave the copier to save the last of the output.
      env: {},
      detached: true,
      cwd: "/",
    });
    child.on("error", () => {});
    const control = (child.stdio[3] as Duplex).on("error", () => {}).resume();
    try {
      const copier = child.pid === undefined ? undefined : identifyProcess(child.pid);
      writeFileSync(getCopierFile(folder), copier ?? "", { mode: 0o600 });
      control.write("\n");
    } finally {
      control.end();
    }
    let report = "";
    child.stderr?.on("data", (text) => {
      report += text;
    });
    return {
      ended: new Promise((resolve) => {
        // A copier that cannot start has read nothing, and the host copies instead.
        child.on("error", () => resolve(undefined));
        child.on("close", (code) =>
          resolve(code === 1 ? report.match(/^dd: .*/gm)?.at(-1) : undefined),
        );
      }),
      kill: () => void child.kill(),
    };
  } finally {
    for (const descriptor of descriptors) closeSync(descriptor);
  }
}

/** Finds a copier that is still running after its host died. */
export function findCopier(folder: string): Copier | undefined {
  const copier = ignoreMissing(() => readFileSync(getCopierFile(folder), "utf8"));
  if (!copier || livenessOf(copier) !== "alive") return undefined;
  return {
    ended: pollWhile(() => livenessOf(copier) === "alive", 50).then(() => undefined),
    kill: () => void (livenessOf(copier) === "alive" && process.kill(pidOf(copier))),
  };
}

/** Holds the id of the latest copier. A marker would not do, as macOS hides `dd`'s environment. */
function getCopierFile(folder: string): string {
  return path.join(folder, "copier");
}
