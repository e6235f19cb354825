// Bytes that a process has read from a pipe die with it. So that the host can be killed at any
// moment, they are moved by a `dd` that outlives it.
import { closeSync, constants, openSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import { identifyProcess, livenessOf, type ProcessId, pidOf } from "@tasks/process";
import { markEnvironment } from "../processes/marker.js";
import { ProcessTree } from "../processes/process-tree.js";

export interface Copier {
  /** Resolves when it has used up its room or its input, with its complaint if it failed. */
  ended: Promise<string | undefined>;
  kill(): void;
}

/** It stops after a number of reads, each of at most this much. */
const blockBytes = 64 * 1024;

export function openPipe(file: string): number {
  return openSync(file, constants.O_RDONLY | constants.O_NONBLOCK);
}

/** Appends at most `roomBytes` from the pipe to the output file. */
export function startCopier(id: string, pipe: string, output: string, roomBytes: number): Copier {
  const { spawn } = process.getBuiltinModule("node:child_process");
  const descriptors: number[] = [];
  try {
    descriptors.push(openPipe(pipe));
    descriptors.push(openSync(output, "a"));
    // It warns of short reads, which with the host dead would kill it by SIGPIPE.
    const script = `trap '' PIPE; exec dd bs=${blockBytes} count=${Math.floor(roomBytes / blockBytes)}`;
    const child = spawn("/bin/sh", ["-c", script], {
      stdio: [...descriptors, "pipe"],
      env: markEnvironment({}, markerOf(id)),
      detached: true,
      cwd: "/",
    });
    let report = "";
    child.stderr?.on("data", (text) => {
      report += text;
    });
    return {
      ended: new Promise((resolve) => {
        // One that cannot start has taken nothing, and the host copies in its place.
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

/** The copier that a dead host left at work. */
export function findCopier(id: string): Copier | undefined {
  const [row] = new ProcessTree(markerOf(id)).find();
  const copier = row && identifyProcess(row.pid);
  if (!copier) return undefined;
  return {
    ended: deathOf(copier),
    kill: () => void (livenessOf(copier) === "alive" && process.kill(pidOf(copier))),
  };
}

async function deathOf(copier: ProcessId): Promise<undefined> {
  while (livenessOf(copier) === "alive") await delay(50);
}

/** Not the run's own marker: a stop must leave the copier to save the last of the output. */
function markerOf(id: string): string {
  return `copier_of_${id}`;
}
