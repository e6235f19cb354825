// A supervisor keeps a file named after its process for as long as it may have runs. So listing one
// folder shows whether a supervisor was killed, however many runs there are.
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { currentProcess, livenessOf } from "@tasks/process";
import { listFolder } from "../storage/files.js";
import type { ConnectOptions } from "./options.js";
import { callSupervisor } from "./rpc-client.js";

function getPidFolder(dir: string): string {
  return path.join(dir, "supervisor", "on-duty");
}

/** Returns a function that removes the file. */
export function writePidFile(dir: string): () => void {
  const file = path.join(getPidFolder(dir), encodeURIComponent(currentProcess()));
  mkdirSync(getPidFolder(dir), { recursive: true });
  writeFileSync(file, "");
  return () => rmSync(file, { force: true });
}

/**
 * Starts a supervisor if one was killed, so that its runs do not stay blocked on their output.
 * It is cheap enough to call before every command, tries once for each dead supervisor, and never rejects.
 */
export async function reviveSupervisor(options: ConnectOptions): Promise<void> {
  const dir = path.resolve(options.dir);
  const folder = getPidFolder(dir);
  try {
    const dead = listFolder(folder).filter(
      (name) => livenessOf(decodeURIComponent(name)) === "dead",
    );
    if (dead.length === 0) return;
    await callSupervisor({ ...options, dir }, {}).finally(() => {
      for (const name of dead) rmSync(path.join(folder, name), { force: true });
    });
  } catch {
    // This is best effort. The next read of one of the runs tries again.
  }
}
