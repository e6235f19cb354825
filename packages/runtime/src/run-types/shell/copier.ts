// Bytes that a process has read from a pipe are lost if it dies before saving them. So a separate
// `dd` process, the copier, moves a shell's output to disk, and the host can be killed safely.
import { closeSync, constants, openSync } from "node:fs";
import { identifyProcess, livenessOf, pidOf } from "@tasks/process";
import { pollWhile } from "../../base/time.js";
import { markEnvironment } from "../../processes/marker.js";
import { ProcessTree } from "../../processes/process-tree.js";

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
export function startCopier(id: string, pipe: string, output: string, maxBytes: number): Copier {
  const { spawn } = process.getBuiltinModule("node:child_process");
  const descriptors: number[] = [];
  try {
    descriptors.push(openPipe(pipe));
    descriptors.push(openSync(output, "a"));
    // `dd` warns about short reads on stderr. With the host dead, SIGPIPE would then kill it.
    const script = `trap '' PIPE; exec dd bs=${blockBytes} count=${Math.floor(maxBytes / blockBytes)}`;
    const child = spawn("/bin/sh", ["-c", script], {
      stdio: [...descriptors, "pipe"],
      env: markEnvironment({}, getCopierMarker(id)),
      detached: true,
      cwd: "/",
    });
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
export function findCopier(id: string): Copier | undefined {
  const [row] = new ProcessTree(getCopierMarker(id)).find();
  const copier = row && identifyProcess(row.pid);
  if (!copier) return undefined;
  return {
    ended: pollWhile(() => livenessOf(copier) === "alive", 50).then(() => undefined),
    kill: () => void (livenessOf(copier) === "alive" && process.kill(pidOf(copier))),
  };
}

/** Not the run's own marker: a stop must leave the copier to save the last of the output. */
function getCopierMarker(id: string): string {
  return `copier_of_${id}`;
}
