// A supervisor has a file named after itself for as long as it has runs to answer for. So one
// listing shows whether any has died on duty, however many runs there are.
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { currentProcess, livenessOf } from "@tasks/process";
import { namesIn } from "../disk/files.js";
import { askSupervisor, type ConnectOptions } from "./asking.js";

function dutyFolderOf(dir: string): string {
  return path.join(dir, "supervisor", "on-duty");
}

/** Gives the function that takes this process off duty. */
export function goOnDuty(dir: string): () => void {
  const mark = path.join(dutyFolderOf(dir), encodeURIComponent(currentProcess()));
  mkdirSync(dutyFolderOf(dir), { recursive: true });
  writeFileSync(mark, "");
  return () => rmSync(mark, { force: true });
}

/**
 * Starts a supervisor if one was killed, so that its runs do not stay blocked on their output.
 * It is cheap enough to call before every command, tries once for each death, and never rejects.
 */
export async function reviveSupervisor(options: ConnectOptions): Promise<void> {
  const dir = path.resolve(options.dir);
  const folder = dutyFolderOf(dir);
  try {
    const dead = namesIn(folder).filter((name) => livenessOf(decodeURIComponent(name)) === "dead");
    if (dead.length === 0) return;
    await askSupervisor({ ...options, dir }, {}).finally(() => {
      for (const name of dead) rmSync(path.join(folder, name), { force: true });
    });
  } catch {
    // The caller has other business, and whoever next looks at one of the runs tries again.
  }
}
