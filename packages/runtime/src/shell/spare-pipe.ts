// Only another program can make a named pipe, which is a fifth of the cost of a short run.
// So one that nobody holds any more is kept for a moment, for a run that follows at once.
import { renameSync } from "node:fs";
import { take } from "../disk/files.js";

const keptMs = 50;

let spare: { file: string; timer: NodeJS.Timeout } | undefined;

export function keepSparePipe(file: string): void {
  removeSparePipe();
  spare = { file, timer: setTimeout(removeSparePipe, keptMs).unref() };
  process.on("exit", removeSparePipe);
}

/** Moves the spare pipe to `file`, if there is one. */
export function useSparePipe(file: string): void {
  try {
    if (spare) renameSync(spare.file, file);
  } catch {
    // It was cleaned away, or is on another disk.
  }
  removeSparePipe();
}

function removeSparePipe(): void {
  if (!spare) return;
  clearTimeout(spare.timer);
  process.off("exit", removeSparePipe);
  take(spare.file);
  spare = undefined;
}
