import { statSync } from "node:fs";
import path from "node:path";
import { currentProcess, livenessOf } from "@tasks/process";
import { shortHash } from "../short-hash.js";
import { wallClockMs } from "../time.js";
import { listFolder, makeFolder, readText, removeFile, writePrivateFile } from "./disk.js";
import type { Layout } from "./layout.js";

// One file for each generated agent name. It holds the id of the process that uses the name.

/** An ended agent's name is kept this long, in case a task is still assigned to it. */
const keptMs = 7 * 24 * 60 * 60 * 1000;

export function bindName(layout: Layout, agent: string): void {
  layout.prepare();
  makeFolder(layout.names);
  writePrivateFile(path.join(layout.names, shortHash(agent)), currentProcess());
  for (const name of listFolder(layout.names)) {
    const file = path.join(layout.names, name);
    const written = statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? Infinity;
    if (wallClockMs() - written > keptMs && livenessOf(readText(file) ?? "") !== "alive")
      removeFile(file);
  }
}

export function readNameHolder(layout: Layout, agent: string): string | undefined {
  return readText(path.join(layout.names, shortHash(agent))) || undefined;
}
